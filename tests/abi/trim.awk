# Usage: awk -f trim.awk OLD/layout.txt NEW/interface.abi
# Cuts each sized struct back to its old size, which is all that an old program sees. A suppression
# rule for added fields would also make abidiff overlook every other change inside such a struct.

NR == FNR {
  if ($1 == "struct") {
    bits = $3 * 8
  }
  if ($1 == "field" && $3 == "struct_size" && $4 == 0) {
    old_bits[$2] = bits
  }
  next
}

{ split($0, quoted, "'") }
/<class-decl / {
  limit = quoted[2] in old_bits ? old_bits[quoted[2]] : 0
  if (limit && quoted[4] + 0 > limit) {
    sub(/size-in-bits='[0-9]+'/, "size-in-bits='" limit "'")
  }
}
/<data-member / && limit && quoted[4] + 0 >= limit { added = 1 }
!added { print }
/<\/data-member>/ { added = 0 }
/<\/class-decl>/ || /<union-decl / { limit = 0 }
