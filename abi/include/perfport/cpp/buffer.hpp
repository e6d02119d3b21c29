// Typed memory that the core moves between devices, and scopes that share it with the host.
#ifndef PERFPORT_CPP_BUFFER_HPP
#define PERFPORT_CPP_BUFFER_HPP

#include <perfport/cpp/context.hpp>
#include <perfport/cpp/span.hpp>

namespace pp {

// Elements of a buffer that something else owns: a typed pp_view. `T` is const for reading only.
template <typename T>
class Slice {
 public:
  using Element = T;
  using Value = std::remove_const_t<T>;

  Slice() = default;

  explicit Slice(pp_view view) : view_(view) {
    if (view.size % sizeof(T) != 0) {
      detail::refuse("a view of " + std::to_string(view.size) + " bytes does not hold whole " +
                     std::to_string(sizeof(T)) + "-byte elements");
    }
  }

  template <typename U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  Slice(Slice<U> other) noexcept : view_(other.get()) {}

  pp_view get() const noexcept { return view_; }
  size_t size() const noexcept { return view_.size / sizeof(T); }

  Slice slice(size_t first, size_t count) const {
    if (first > size() || count > size() - first) {
      detail::refuse(std::to_string(count) + " elements from index " + std::to_string(first) +
                     " do not lie within " + std::to_string(size()));
    }
    return Slice({view_.buffer, view_.offset + first * sizeof(T), count * sizeof(T)});
  }

  // Copy all the elements to or from a host array of the same length.
  template <typename Host>
  void read(Host&& destination) const {
    const Span<Value> to = elements(std::forward<Host>(destination));
    require_length(to.size());
    check(pp_buffer_read(view_, to.data()));
  }

  template <typename Host>
  void write(const Host& source) const {
    static_assert(!std::is_const_v<T>, "these elements are read-only");
    const Span<const T> from = elements(source);
    require_length(from.size());
    check(pp_buffer_write(view_, from.data()));
  }

  // Calls `body` with the current data as a Span<T>, and gives its result. Mapping const elements
  // leaves the copies on devices valid.
  template <typename Body>
  auto map(Body&& body) const {
    return map_for(std::is_const_v<T> ? PP_ACCESS_READ : PP_ACCESS_READ_WRITE, body);
  }

  // The same without fetching the data, for a `body` that writes every element.
  template <typename Body>
  auto overwrite(Body&& body) const {
    static_assert(!std::is_const_v<T>, "these elements are read-only");
    return map_for(PP_ACCESS_DISCARD, body);
  }

 private:
  void require_length(size_t length) const {
    if (length != size()) {
      detail::refuse("the host array has " + std::to_string(length) + " elements, and the buffer " +
                     std::to_string(size()));
    }
  }

  template <typename Body>
  auto map_for(pp_access access, Body& body) const {
    void* data = nullptr;
    check(pp_buffer_map(view_, access, &data));
    return detail::scoped([&] { return body(Span<T>(static_cast<T*>(data), size())); },
                          [view = view_] { return pp_buffer_unmap(view); });
  }

  pp_view view_ = {};
};

// Memory that stays on the device where it was last used. It is never borrowed or imported, so
// destroying it loses nothing that the application could see.
template <typename T>
class Buffer {
 public:
  // Zeros.
  Buffer(const Context& context, size_t size) {
    pp_view view = {nullptr, 0, detail::bytes_of<T>(size)};
    check(pp_buffer_create(context.get(), view.size, &view.buffer));
    all_ = Slice<T>(view);
  }

  // A copy of a host array.
  template <typename Host, typename = detail::ElementsOf<const Host&>>
  Buffer(const Context& context, const Host& source) : Buffer(context, elements(source).size()) {
    write(source);
  }

  Buffer(Buffer&& other) noexcept : all_(std::exchange(other.all_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(all_, other.all_);
    return *this;
  }
  ~Buffer() { pp_buffer_release(get()); }

  pp_buffer* get() const noexcept { return all_.get().buffer; }
  size_t size() const noexcept { return all_.size(); }

  Slice<T> slice() noexcept { return all_; }
  Slice<const T> slice() const noexcept { return all_; }
  Slice<T> slice(size_t first, size_t count) { return all_.slice(first, count); }
  Slice<const T> slice(size_t first, size_t count) const { return all_.slice(first, count); }

  // As for a Slice.
  template <typename Host>
  void read(Host&& destination) const {
    all_.read(std::forward<Host>(destination));
  }
  template <typename Host>
  void write(const Host& source) {
    all_.write(source);
  }
  template <typename Body>
  auto map(Body&& body) {
    return slice().map(body);
  }
  template <typename Body>
  auto map(Body&& body) const {
    return slice().map(body);
  }
  template <typename Body>
  auto overwrite(Body&& body) {
    return all_.overwrite(body);
  }

 private:
  Slice<T> all_;
};

template <typename Host>
Buffer(const Context&, const Host&)
    -> Buffer<std::remove_const_t<typename detail::ElementsOf<const Host&>::Element>>;

template <typename T>
Slice<T> elements(Slice<T> slice) noexcept {
  return slice;
}

template <typename T>
Slice<T> elements(Buffer<T>& buffer) noexcept {
  return buffer.slice();
}

template <typename T>
Slice<const T> elements(const Buffer<T>& buffer) noexcept {
  return buffer.slice();
}

namespace detail {

// Calls `body` with a Slice of each view, then releases them all, keeping the first failure.
template <typename... T, typename Body, typename Release, size_t... Index>
auto run_loan(const pp_view* views, Body& body, Release release, std::index_sequence<Index...>) {
  const auto release_all = [&] {
    pp_status first = PP_OK;
    std::string message;
    for (size_t index = 0; index < sizeof...(T); ++index) {
      const pp_status status = release(views[index].buffer);
      if (status != PP_OK && first == PP_OK) {
        first = status;
        message = pp_last_error();
      }
    }
    return first == PP_OK ? first : pp_fail(first, message.c_str());
  };
  return scoped([&] { return body(Slice<T>(views[Index])...); }, release_all);
}

template <typename Body, typename... T>
auto lend_spans(const Context& context, Body& body, Span<T>... arrays) {
  const pp_host_span spans[] = {
      {const_cast<std::remove_const_t<T>*>(arrays.data()), bytes_of<T>(arrays.size())}...};
  pp_view views[sizeof...(T)];
  check(pp_buffer_borrow(context.get(), spans, sizeof...(T), views));
  return run_loan<T...>(views, body, pp_buffer_release, std::index_sequence_for<T...>());
}

}  // namespace detail

// Lends host arrays, which may overlap, while `body` runs with a Slice of each. Their data can stay
// on a device from call to call, and the host must touch them only through the slices. On return
// the results are in the arrays. If they cannot be, this throws, even when `body` threw first.
template <typename Body, typename... Host>
auto lend(const Context& context, Body&& body, Host&&... arrays) {
  return detail::lend_spans(context, body, elements(std::forward<Host>(arrays))...);
}

}  // namespace pp

#endif
