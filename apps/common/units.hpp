// Quantities for people to read: three digits and a unit.
#pragma once

#include <string>

namespace pp::apps {

std::string format_bytes(double bytes);                       // "1.50 GiB"
std::string format_seconds(double seconds);                   // "12.3 ms"
std::string format_rate(double amount, const char* of_unit);  // "20.1 GB/s", for "B"

// "1 launch" or "2 launches".
std::string format_count(unsigned long long count, const char* singular, const char* plural);

}  // namespace pp::apps
