// What a launch does on one device: its nest as written, or the pieces of an arrangement.
#pragma once

#include <string_view>

#include "restructure/arrangement.hpp"
#include "schedule/schedule.hpp"

namespace pp::compiler {

struct Leg {
  Situation situation;
  Decision decision;
  const Piece* piece = nullptr;
};

// A failed check reports its site in the original nest.
Schedule make_schedule(const Leg& leg);

struct Course {
  std::string name;
  std::vector<Leg> legs;
  const Arranged* arranged = nullptr;  // null if it runs as written
  bool regroups = false;               // of a rival, as in Rival
};

Course choose_course(const Situation& situation, const std::optional<Arranged>& arranged);

// As list_rivals. If it is a close call, one of them is the other layout of the loops.
std::vector<Course> list_rival_courses(const Situation& situation,
                                       const std::optional<Arranged>& arranged,
                                       std::string_view wanted = {});

// Whether the result of a floating reduction depends on the schedule.
bool may_regroup(const Nest& nest);

// The name under which a bundle keeps the code of a leg of an arranged course. Unlike the nest's
// own `interface`, it holds the body, since the pieces must add up.
std::string piece_interface(const std::string& interface, const Nest& piece);

// Its name, and what each leg does. That is said by `legs`, if the choices were made elsewhere.
std::string describe_course(const Course& course, std::vector<std::string> legs = {});

}  // namespace pp::compiler
