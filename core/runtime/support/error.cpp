#include "support/error.hpp"

#include <pthread.h>

#include <cstdlib>
#include <cstring>

namespace pp::runtime {
namespace {

// Not a thread_local string, which would be gone before static destructors release their handles.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, std::free);
    return created;
  }();
  return key;
}

}  // namespace

const char* last_error() noexcept {
  return or_empty(static_cast<const char*>(pthread_getspecific(message_key())));
}

pp_status set_last_error(pp_status status, const char* message) noexcept {
  void* previous = pthread_getspecific(message_key());  // `message` may point into it
  pthread_setspecific(message_key(), strdup(or_empty(message)));
  std::free(previous);
  return status;
}

}  // namespace pp::runtime
