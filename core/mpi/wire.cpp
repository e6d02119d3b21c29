#include "wire.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace pp::mpi {
namespace {

enum Tag : uint8_t { kData, kAlarm };

constexpr std::chrono::microseconds kDrivingPause{200};

}  // namespace

// MPI's own errors end the job, with its message.
Wire::Wire(MPI_Comm communicator) {
  MPI_Comm_dup(communicator, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  int count = 0;
  int threading = 0;
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &count);
  MPI_Query_thread(&threading);
  may_drive_ = threading >= MPI_THREAD_SERIALIZED;
  sent_.resize(count);
  received_.resize(count);
}

Wire::~Wire() {
  if (driver_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    wake_.notify_one();
    driver_.join();
  }
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (is_finalized == 0) {
    MPI_Comm_free(&communicator_);
  }
}

void Wire::begin() {
  std::ranges::fill(sent_, 0);
  std::ranges::fill(received_, 0);
  is_alarmed_ = false;
  requests_.resize(1);
  messages_.resize(1);
  MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, kAlarm, communicator_, requests_.data());
}

void Wire::post(int peer, bool is_outgoing, std::span<const std::span<std::byte>> parts) {
  std::vector<int> sizes;
  std::vector<MPI_Aint> addresses;
  Message& message = messages_.emplace_back(Message{peer, is_outgoing});
  for (const std::span<std::byte>& part : parts) {
    message.size += sizes.emplace_back(static_cast<int>(part.size()));
    addresses.push_back(part.data() - parts[0].data());
  }
  MPI_Request& request = requests_.emplace_back(MPI_REQUEST_NULL);
  MPI_Datatype type = MPI_BYTE;
  if (parts.size() > 1) {
    MPI_Type_create_hindexed(static_cast<int>(parts.size()), sizes.data(), addresses.data(),
                             MPI_BYTE, &type);
    MPI_Type_commit(&type);
  }
  const int count = parts.size() > 1 ? 1 : message.size;
  if (is_outgoing) {
    MPI_Isend(parts[0].data(), count, type, peer, kData, communicator_, &request);
    sent_[peer]++;
  } else {
    MPI_Irecv(parts[0].data(), count, type, peer, kData, communicator_, &request);
  }
  if (parts.size() > 1) {
    MPI_Type_free(&type);
  }
}

void Wire::drive() {
  if (!may_drive_) {
    return;
  }
  if (!driver_.joinable()) {
    driver_ = std::thread([this] { keep_driving(); });
  }
  const std::lock_guard lock(mutex_);
  is_driving_ = true;
  wake_.notify_one();
}

void Wire::keep_driving() {
  const auto is_complete = [](MPI_Request request) {
    int flag = 0;
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    return flag != 0;
  };
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    is_driving_ = is_driving_ && !std::ranges::all_of(std::span(requests_).subspan(1), is_complete);
    if (is_driving_) {
      wake_.wait_for(lock, kDrivingPause);
    } else {
      wake_.wait(lock);
    }
  }
}

void Wire::stop_driving() {
  const std::lock_guard lock(mutex_);
  is_driving_ = false;
}

void Wire::wait() {
  stop_driving();
  for (size_t left = requests_.size() - 1; left > 0; left--) {
    int index = 0;
    MPI_Status status;
    MPI_Waitany(static_cast<int>(requests_.size()), requests_.data(), &index, &status);
    if (messages_[index].is_outgoing) {
      continue;
    }
    received_[status.MPI_SOURCE]++;
    if (index == 0) {
      is_alarmed_ = true;
      throw Failure(PP_ERROR_CANCELLED, "another rank has failed");
    }
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    if (size != messages_[index].size) {
      throw Failure(PP_ERROR_INVALID_ARGUMENT,
                    "the ranks have taken different paths; each must have the same whole arrays "
                    "and variables");
    }
  }
  requests_.resize(1);
  messages_.resize(1);
}

// Bruck's method: each round doubles what a rank has, starting from its own.
void Wire::gather(const void* own, size_t size, void* all) {
  gathered_.resize(size * count());
  std::memcpy(gathered_.data(), own, size);
  for (int have = 1; have < count(); have *= 2) {
    const size_t bytes = size * std::min(have, count() - have);
    post((rank_ + have) % count(), false,
         std::array{std::span(gathered_).subspan(size * have, bytes)});
    post((rank_ + count() - have) % count(), true, std::array{std::span(gathered_).first(bytes)});
    wait();
  }
  std::ranges::rotate_copy(gathered_, gathered_.end() - static_cast<ptrdiff_t>(size * rank_),
                           static_cast<std::byte*>(all));
}

void Wire::cancel_receives() {
  for (size_t i = 0; i < requests_.size(); i++) {
    if (!messages_[i].is_outgoing && requests_[i] != MPI_REQUEST_NULL) {
      MPI_Status status;
      int is_cancelled = 0;
      MPI_Cancel(&requests_[i]);
      MPI_Wait(&requests_[i], &status);
      MPI_Test_cancelled(&status, &is_cancelled);
      if (is_cancelled == 0) {
        received_[status.MPI_SOURCE]++;
      }
    }
  }
}

void Wire::drain() {
  std::vector<int> expected(count());
  MPI_Alltoall(sent_.data(), 1, MPI_INT, expected.data(), 1, MPI_INT, communicator_);
  std::vector<std::byte> dropped;
  for (int peer = 0; peer < count(); peer++) {
    for (; received_[peer] < expected[peer]; received_[peer]++) {
      MPI_Status status;
      int size = 0;
      MPI_Probe(peer, MPI_ANY_TAG, communicator_, &status);
      MPI_Get_count(&status, MPI_BYTE, &size);
      dropped.resize(size);
      MPI_Recv(dropped.data(), size, MPI_BYTE, peer, status.MPI_TAG, communicator_,
               MPI_STATUS_IGNORE);
    }
  }
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
}

pp_status Wire::agree(pp_status status) {
  stop_driving();
  const bool has_failed = status != PP_OK && !is_alarmed_;
  std::string message = has_failed ? pp_last_error() : "";
  for (int peer = 0; has_failed && peer < count(); peer++) {
    if (peer != rank_) {
      messages_.push_back({peer, true});
      MPI_Isend(nullptr, 0, MPI_BYTE, peer, kAlarm, communicator_, &requests_.emplace_back());
      sent_[peer]++;
    }
  }
  cancel_receives();

  int first = has_failed ? rank_ : count();
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_);
  if (first == count()) {
    return PP_OK;
  }
  drain();
  std::array outcome = {static_cast<int>(status), static_cast<int>(message.size())};
  MPI_Bcast(outcome.data(), outcome.size(), MPI_INT, first, communicator_);
  message.resize(outcome[1]);
  MPI_Bcast(message.data(), outcome[1], MPI_CHAR, first, communicator_);
  // What is wrong with the source is so on every rank, whichever met it first.
  if (first != 0 && outcome[0] != PP_ERROR_SOURCE) {
    message.insert(std::min(message.find('\n'), message.size()),
                   " (on rank " + std::to_string(first) + ")");
  }
  return pp_fail(outcome[0], message.c_str());
}

}  // namespace pp::mpi
