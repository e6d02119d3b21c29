#include "picture.hpp"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <exception>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "common/tool.hpp"

namespace pp::apps {
namespace {

constexpr std::string_view kPngMagic = "\x89PNG\r\n\x1a\n";
constexpr std::string_view kJpegMagic = "\xff\xd8\xff";

// stb's encoder counts in int and doubles its buffers, and both ends take 2^24 pixels a side.
constexpr uint64_t kMaxPngBytes = uint64_t{1} << 29;
constexpr uint64_t kMaxSide = uint64_t{1} << 24;

// Feeds a file to stb once. Left alone, stb decodes a truncated JPEG as if zeros followed.
class Stream {
 public:
  explicit Stream(const InputFile& file) : file_(file) {}

  static int read(void* user, char* data, int size) {
    auto& self = *static_cast<Stream*>(user);
    const uint64_t count = std::min<uint64_t>(size, self.remaining());
    try {
      self.file_.read(self.offset_, data, count == 0 ? size : count);
    } catch (...) {
      self.failure_ = std::current_exception();
      self.offset_ = self.file_.size();
      return 0;
    }
    self.offset_ += count;
    return static_cast<int>(count);
  }
  static void skip(void* user, int count) { static_cast<Stream*>(user)->offset_ += count; }
  static int at_end(void* user) { return static_cast<Stream*>(user)->remaining() == 0 ? 1 : 0; }

  // Throws what went wrong in the call to stb, which returned `succeeded`.
  void check(bool succeeded) const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (!succeeded) {
      const char* reason = stbi_failure_reason();
      throw std::runtime_error(std::string("cannot decode the picture, which is damaged, truncated "
                                           "or of an unsupported kind: ") +
                               (reason != nullptr ? reason : "no reason given"));
    }
  }

 private:
  uint64_t remaining() const { return file_.size() - std::min(offset_, file_.size()); }

  const InputFile& file_;
  uint64_t offset_ = 0;
  std::exception_ptr failure_;
};

constexpr stbi_io_callbacks kCallbacks = {Stream::read, Stream::skip, Stream::at_end};

uint32_t read_big_endian(const InputFile& file, uint64_t offset) {
  uint32_t value = 0;
  file.read(offset, &value, sizeof value);
  return boost::endian::big_to_native(value);
}

// stb skips checksums. A chunk is a length, a type, the data, and a CRC of the type and the data.
void verify_png_chunks(const InputFile& file) {
  constexpr uint64_t kField = 4;
  constexpr uint32_t kLastType = 0x49454e44;  // IEND
  std::vector<char> piece(size_t{1} << 16);
  uint64_t chunk = kPngMagic.size();
  for (uint32_t type = 0; type != kLastType;) {
    const uint64_t checksum = chunk + 2 * kField + read_big_endian(file, chunk);
    const uint32_t expected = read_big_endian(file, checksum);
    boost::crc_32_type crc;
    for (uint64_t offset = chunk + kField; offset < checksum; offset += piece.size()) {
      const size_t size = std::min<uint64_t>(piece.size(), checksum - offset);
      file.read(offset, piece.data(), size);
      crc.process_bytes(piece.data(), size);
    }
    if (crc.checksum() != expected) {
      throw std::runtime_error("the picture is damaged: the chunk at byte " +
                               std::to_string(chunk) + " does not match its checksum");
    }
    type = read_big_endian(file, chunk + kField);
    chunk = checksum + kField;
  }
}

struct Layout {
  int width = 0;
  int height = 0;
  int channels = 0;
  ElementType sample;
};

Layout read_layout(const InputFile& file) {
  constexpr size_t kDepthOffset = 24;
  constexpr size_t kColourTypeOffset = 25;
  enum : char { kGrey = 0, kRgb = 2 };

  Layout layout;
  Stream stream(file);
  stream.check(stbi_info_from_callbacks(&kCallbacks, &stream, &layout.width, &layout.height,
                                        &layout.channels) != 0);
  const std::string head = file.head(kColourTypeOffset + 1);
  if (head.starts_with(kPngMagic)) {
    layout.sample.size = head.at(kDepthOffset) == 16 ? 2 : 1;
    // stb would turn a transparent colour into an alpha channel that the file does not store.
    const char colour_type = head.at(kColourTypeOffset);
    if (colour_type == kGrey || colour_type == kRgb) {
      layout.channels = colour_type == kGrey ? 1 : 3;
    }
  }
  return layout;
}

using Pixels = std::unique_ptr<void, Releaser<stbi_image_free>>;

Pixels decode(const InputFile& file, const Layout& layout) {
  Stream stream(file);
  Layout found;
  const auto load = [&](auto function) {
    return Pixels(function(&kCallbacks, &stream, &found.width, &found.height, &found.channels,
                           layout.channels));
  };
  Pixels pixels =
      layout.sample.size == 2 ? load(stbi_load_16_from_callbacks) : load(stbi_load_from_callbacks);
  stream.check(pixels != nullptr);
  if (found.width != layout.width || found.height != layout.height) {
    throw std::runtime_error("the file changed while it was in use");
  }
  return pixels;
}

}  // namespace

bool is_picture(std::string_view head) {
  return head.starts_with(kPngMagic) || head.starts_with(kJpegMagic);
}

ArraySource open_picture(InputFile file, const ElementType& type) {
  if (file.head(kPngMagic.size()) == kPngMagic) {
    verify_png_chunks(file);
  }
  const Layout layout = read_layout(file);
  Shape shape = {static_cast<uint64_t>(layout.height), static_cast<uint64_t>(layout.width)};
  if (layout.channels > 1) {
    shape.push_back(layout.channels);
  }
  const auto shared = std::make_shared<InputFile>(std::move(file));
  return {shape, [shared, layout, shape, type](const Store& store) {
            const Pixels pixels = decode(*shared, layout);
            const auto* samples = static_cast<const std::byte*>(pixels.get());
            store_in_pieces(store, count_elements(shape), type.size,
                            [&](uint64_t first, size_t count, std::byte* elements) {
                              convert(samples + first * layout.sample.size, layout.sample, elements,
                                      type, count);
                            });
          }};
}

void check_fits_png(const Array& array) {
  if (!array.type().holds_bytes()) {
    throw UsageError("a PNG holds unsigned char, and this array holds " + c_name(array.type()) +
                     "; write a .npy file, or have the function fill an array of unsigned char");
  }
  const Shape& shape = array.shape();
  const bool is_grid = shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4);
  if (!is_grid || count_elements(shape) == 0) {
    throw UsageError(
        "a PNG needs the shape HEIGHTxWIDTH or HEIGHTxWIDTHxCHANNELS, with 1 to 4 "
        "channels, and this array has the shape " +
        format_shape(shape) + "; give it such a shape, or write a .npy file");
  }
  if (count_elements(shape) > kMaxPngBytes || shape[0] > kMaxSide ||
      count_elements(shape) / shape[0] >= kMaxSide) {
    throw UsageError("a PNG is limited to 512 MiB, 2^24 rows and 16 MiB a row; write a .npy file");
  }
}

void write_png(const Array& array, StagedFile& file) {
  struct Sink {
    StagedFile& file;
    std::exception_ptr failure;
  } sink = {file};
  const auto write = [](void* user, void* data, int size) {
    auto& self = *static_cast<Sink*>(user);
    try {
      self.file.write(data, size);
    } catch (...) {
      self.failure = std::current_exception();
    }
  };
  const Shape& shape = array.shape();
  const auto height = static_cast<int>(shape[0]);
  const auto width = static_cast<int>(shape[1]);
  const int channels = shape.size() == 3 ? static_cast<int>(shape[2]) : 1;
  const Mapping pixels(array.view(), PP_ACCESS_READ);
  if (stbi_write_png_to_func(write, &sink, width, height, channels, pixels.data(), 0) == 0) {
    throw std::bad_alloc();
  }
  if (sink.failure) {
    std::rethrow_exception(sink.failure);
  }
}

}  // namespace pp::apps
