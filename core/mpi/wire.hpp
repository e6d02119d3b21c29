// Messages between ranks, such that one rank's failure never leaves another waiting.
//
// Within a call there are only point-to-point messages, since MPI cannot abandon a collective. A
// rank that fails sends every other an alarm, which ends whatever wait that one is in. Then all
// meet in `agree`, and take what is still on its way, so that the next call starts clean.
#pragma once

#include <mpi.h>

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "failure.hpp"

namespace pp::mpi {

class Wire {
 public:
  explicit Wire(MPI_Comm communicator);
  Wire(const Wire&) = delete;
  ~Wire();

  MPI_Comm communicator() const { return communicator_; }
  int rank() const { return rank_; }
  int count() const { return static_cast<int>(sent_.size()); }

  // Around a call. The second takes this rank's status and last error, and gives the job's.
  void begin();
  pp_status agree(pp_status status);

  // One message, of at most 2 GiB in all. Its memory must last until `wait` returns, or `agree`.
  void post(int peer, bool is_outgoing, std::span<const std::span<std::byte>> parts);

  // Keeps the messages moving until `wait`, if MPI allows another thread to.
  void drive();
  void wait();

  void gather(const void* own, size_t size, void* all);

 private:
  struct Message {
    int peer = 0;
    bool is_outgoing = false;
    int size = 0;
  };

  void keep_driving();
  void stop_driving();
  void cancel_receives();
  void drain();

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  std::vector<int> sent_;  // in this call, for each peer
  std::vector<int> received_;
  std::vector<MPI_Request> requests_;  // the alarm's, and then those of `messages_`
  std::vector<Message> messages_;
  bool is_alarmed_ = false;
  std::vector<std::byte> gathered_;

  bool may_drive_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_driving_ = false;
  bool is_closing_ = false;
  std::thread driver_;
};

}  // namespace pp::mpi
