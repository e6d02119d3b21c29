// Elements and values as the user would write them.
#pragma once

#include "verify/snapshot.hpp"

namespace pp::compiler::checking {

// "a[3][4].x", for an access of `size` bytes. `strides`, in bytes, serve where the array's
// declaration gives no extents.
std::string describe_element(const Object& object, int64_t offset, int64_t size,
                             std::vector<int64_t> strides = {});

// With as many digits as tell it from its neighbours.
std::string describe_value(Scalar value, Type type);
std::string describe_amount(double amount);  // with two

std::string describe_counter(const Variable& counter, Scalar value);  // "i = 3"

}  // namespace pp::compiler::checking
