// The order of a plugin's queues, and its events.
#include <chrono>
#include <cmath>
#include <thread>

#include "ppinfo/conformance/table.hpp"

namespace pp::conformance {
namespace {

using Clock = std::chrono::steady_clock;

PP_CHECK(Table, "table/unattended-queue",
         "Enqueued work starts without any further call on its queue.",
         "If the driver batches commands, flush after each.") {
  pp_backend_memory* memory = upload(Bytes{0});
  pp_backend_function* add = function("add_to_bytes");
  pp_backend_queue* unattended = create_queue();
  const Clock::time_point give_up = Clock::now() + std::chrono::seconds(50);
  for (uint8_t total = 3; total <= 9; total += 3) {
    for (int i = 0; i < 3; ++i) {
      dispatch(unattended, add, {{memory}}, {1, 1});
    }
    uint8_t found = 0;
    while ((found = download<uint8_t>(memory, 1)[0]) < total && Clock::now() < give_up) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    require_equal(Bytes{found}, Bytes{total}, "the count of dispatches that ran");
  }
}

PP_CHECK(Table, "table/order-across-timed-event",
         "A queue runs its work in order, before and after its first timed event.",
         "If timing needs another queue of the driver's, wait for the old one first.") {
  const int64_t n = 100'001;
  const Words x = random_words(n);
  const Words y = random_words(n);
  pp_backend_memory* memory[] = {upload(x), upload(y)};
  pp_backend_function* add = function("axpy");
  dispatch(queue_, add, {{memory[0]}, {memory[1]}}, {n, 3});
  check(plugin_->event_record(queue_, create_event(true)));
  dispatch(queue_, add, {{memory[1]}, {memory[0]}}, {n, 5});
  require_equal(download<uint32_t>(memory[1], n), axpy(y, axpy(x, y, 3), 5));
}

PP_CHECK(Table, "table/two-queues",
         "`queue_wait` holds a queue until the event's latest recording is reached. An event can "
         "be recorded again, and waited for on any thread.",
         "Take the event's current mark in `queue_wait`, since it may be recorded again at once.") {
  require(plugin_->queue_wait != nullptr, "queue_wait is NULL");
  const int64_t n = 501;
  Words x = random_words(n);
  Words y = random_words(n);
  pp_backend_memory* memory[] = {upload(x), upload(y)};
  pp_backend_queue* queues[] = {queue_, create_queue()};
  pp_backend_function* add = function("axpy");
  pp_backend_event* event = create_event(false);
  for (int round = 0; round < 20; ++round) {
    const int turn = round % 2;
    dispatch(queues[turn], add, {{memory[turn]}, {memory[1 - turn]}}, {n, 3});
    check(plugin_->event_record(queues[turn], event));
    check(plugin_->queue_wait(queues[1 - turn], event));
    x = axpy(x, y, 3);
    std::swap(x, y);
  }
  pp_status waited = PP_OK;
  std::thread([&] { waited = plugin_->event_wait(event); }).join();
  require_status(waited, PP_OK, "event_wait on another thread");
  require_equal(download<uint32_t>(memory[0], n), x, "the first array");
  require_equal(download<uint32_t>(memory[1], n), y, "the second array");
}

PP_CHECK(Table, "table/event-times",
         "`event_seconds` gives the time from one timed event to a later one.",
         "Take the device's time when the queue reaches the event, and convert it to seconds.") {
  pp_backend_event* events[] = {create_event(true), create_event(true), create_event(true)};
  pp_backend_function* iterate = function("iterate");
  const std::vector<pp_binding> bindings = {{upload(random_words(1))}, {upload(Words{5000})}};
  for (pp_backend_event* event : events) {
    dispatch(queue_, iterate, bindings, {1, 69069});
    check(plugin_->event_record(queue_, event));
  }
  check(plugin_->event_wait(events[2]));
  double first = 0;
  double second = 0;
  double both = 0;
  check(plugin_->event_seconds(events[0], events[1], &first));
  check(plugin_->event_seconds(events[1], events[2], &second));
  check(plugin_->event_seconds(events[0], events[2], &both));
  require(first > 0 && second > 0 && std::abs(first + second - both) <= 2e-6,
          "two dispatches took " + std::to_string(first) + " s and " + std::to_string(second) +
              " s, and together " + std::to_string(both) + " s");
}

PP_CHECK(Table, "table/large-number-of-dispatches",
         "Thousands of short dispatches each run once, with the scalars that they were given.",
         "Copy the scalars and bindings before `dispatch` returns, and look for a lost wake-up.") {
  const int64_t n = 257;
  Bytes expected(n);
  pp_backend_memory* memory = upload(expected);
  pp_backend_function* add = function("add_to_bytes");
  for (int64_t round = 0; round < 5000; ++round) {
    const int64_t count = 1 + round * 37 % n;
    dispatch(queue_, add, {{memory}}, {count, 1});
    expected = added(expected, 0, count, 1);
    if (round % 100 == 0) {  // Idle threads leave, and have to come back.
      std::this_thread::sleep_for(std::chrono::microseconds(round / 4));
    }
  }
  require_equal(download<uint8_t>(memory, n), expected);
}

}  // namespace
}  // namespace pp::conformance
