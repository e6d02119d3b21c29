// Numbers the conditions that hold, for comparing two preprocessors.
const char *conditions_that_hold(void) {
  return
#if (3 > 1) + 2 == 3
  "1 "
#endif
#if ((1 < 2) << 2) == 4
  "2 "
#endif
#if 0b1
  "3 "
#endif
#if '\377' < 0
  "4 "
#endif
#if '\n' == 10 && '\x41' == 'A'
  "5 "
#endif
#if !0 == 2
  "6 "
#endif
#if -!0 < 0 && ~!0 == -2
  "7 "
#endif
#if (-9223372036854775807 - 1) / -1 < 0
  "8 "
#endif
#if (-9223372036854775807 - 1) % -1
  "9 "
#endif
#if 0u - 1 == 18446744073709551615u
  "10 "
#endif
#if 18446744073709551615u + 2 == 1
  "11 "
#endif
#if 9223372036854775807 + 1 < 0
  "12 "
#endif
#if -9223372036854775808 < 0
  "13 "
#endif
#if -0xFFFFFFFF < 0
  "14 "
#endif
#if -0x8000000000000000 < 0
  "15 "
#endif
#if -1 < 1uLL
  "16 "
#endif
#if -1 / 2u == 0x7FFFFFFFFFFFFFFF
  "17 "
#endif
#if 7 / -2 == -3 && 7 % -2 == 1 && -7 % -2 == -1
  "18 "
#endif
#if (0u < 1) - 2 < 0
  "19 "
#endif
#if -8 >> 1u < 0
  "20 "
#endif
#if 1 << 64
  "21 "
#endif
#if -1 >> 64 == -1 && -1u >> 64 == 0
  "22 "
#endif
#if 4 << -1 == 2 && 4 >> -1 == 8
  "23 "
#endif
#if (1 | 2 ^ 3 & 4) == 3
  "24 "
#endif
#if 3 > 2 > 1
  "25 "
#endif
#if 2 <= 2 && 2 >= 2 && 1 != 2
  "26 "
#endif
#if 8 - 4 - 2 == 2 && 8 / 4 * 2 == 4
  "27 "
#endif
#if 1 || 0 && 1 / 0
  "28 "
#endif
#if (1 ? 2 : 0 ? 1 % 0 : 4) == 2
  "29 "
#endif
#if (0 ? 0u : -1) < 0
  "30 "
#endif
#if (1, 0)
  "31 "
#endif
#if true || false || not
  "32 "
#endif
  ;
}
