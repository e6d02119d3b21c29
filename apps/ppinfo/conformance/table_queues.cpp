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

PP_CHECK(Table, "table/two-queues-recorded-again",
         "A wait is for the recording that the event had at the call, whatever is recorded later.",
         "Take the event's current mark in `queue_wait`, and submit what it marks.") {
  const int64_t n = 20'001;
  Words x = random_words(n);
  const Words y = random_words(n);
  pp_backend_memory* memory[] = {upload(x), upload(y)};
  pp_backend_queue* slow = create_queue();
  pp_backend_queue* idle = create_queue();
  pp_backend_function* add = function("axpy");
  for (const bool timed : {false, true}) {
    pp_backend_event* event = create_event(timed);
    pp_backend_memory* seen = upload(Words(n));
    for (int i = 0; i < 8; ++i) {
      dispatch(slow, add, {{memory[0]}, {memory[1]}}, {n, 3});
      x = axpy(x, y, 3);
    }
    check(plugin_->event_record(slow, event));
    check(plugin_->queue_wait(queue_, event));
    check(plugin_->event_record(idle, event));
    dispatch(queue_, add, {{seen}, {memory[0]}}, {n, 1});
    require_equal(download<uint32_t>(seen, n), x, "what the waiting queue saw");
  }
}

PP_CHECK(Table, "table/two-queues-one-memory",
         "Two queues can work on different ranges of one memory at the same time.",
         "Do not keep a copy of the memory for each queue, or write back more than was changed.") {
  const int64_t n = 5'001;
  const Words x = random_words(n);
  Words first = random_words(n);
  Words expected = random_words(2 * n);
  pp_backend_memory* memory = upload(expected);
  pp_backend_memory* input = upload(x);
  pp_backend_queue* copier = create_queue();
  pp_backend_event* copied = create_event(false);
  pp_backend_function* add = function("axpy");
  const pp_copy request = {sizeof request, {memory}, {nullptr, first.data()}, 4 * n, 1};
  for (int i = 0; i < 4; ++i) {
    dispatch(queue_, add, {{memory, 4 * n}, {input}}, {n, 3});
    check(plugin_->copy(copier, &request));
  }
  check(plugin_->event_record(copier, copied));
  check(plugin_->queue_wait(queue_, copied));
  const Words second = axpy({expected.begin() + n, expected.end()}, x, 4 * 3);
  std::ranges::copy(second, std::ranges::copy(first, expected.begin()).out);
  require_equal(download<uint32_t>(memory, 2 * n), expected);
}

PP_CHECK(Table, "table/event-query",
         "`event_query` comes to say that the event's latest recording is reached, with no other "
         "call, and never before the work ahead of it is done.",
         "If the driver batches commands, flush after recording. \"Not ready\" is no error.") {
  skip_if(plugin_->event_query == nullptr, "event_query is optional");
  const int64_t n = 20'001;
  Words x = random_words(n);
  const Words y = random_words(n);
  pp_backend_memory* memory[] = {upload(x), upload(y)};
  pp_backend_queue* polled = create_queue();
  pp_backend_function* add = function("axpy");
  for (const bool timed : {false, true}) {
    pp_backend_event* event = create_event(timed);
    for (uint32_t round = 1; round <= 3; ++round) {
      dispatch(polled, add, {{memory[0]}, {memory[1]}}, {n, round});
      check(plugin_->event_record(polled, event));
      for (int32_t reached = 0; reached == 0; std::this_thread::yield()) {
        check(plugin_->event_query(event, &reached));
      }
      const Words found = download<uint32_t>(memory[0], n);
      x = axpy(x, y, round);
      require_equal(found, x, "the array, once the event was reached,");
    }
  }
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
