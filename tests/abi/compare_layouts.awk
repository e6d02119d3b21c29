# Usage: awk -f compare_layouts.awk OLD/layout.txt NEW/layout.txt
# Everything old must still hold. Only a struct that starts with struct_size may grow.

function refuse(message) {
  print "layout: " message
  failed = 1
}

NR == FNR {
  lines[++count] = $0
  old[$0]
  if ($1 == "struct" || $1 == "union") {
    old_size[$2] = $3
  }
  if ($1 == "field" && $3 == "struct_size" && $4 == 0) {
    sized[$2]
  }
  next
}

{ new[$0] }
$1 == "struct" && ($2 in sized) && $3 > old_size[$2] { new["struct " $2 " " old_size[$2]] }

# An old program leaves its padding uninitialised, and counts it in struct_size.
$1 == "field" && ($2 in old_size) && !($0 in old) {
  if (!($2 in sized)) {
    refuse($2 " has no struct_size, so it cannot have " $3 " at offset " $4)
  } else if ($4 < old_size[$2]) {
    refuse($2 "." $3 " is at offset " $4 ", inside the old size of " old_size[$2])
  }
}

END {
  for (i = 1; i <= count; i++) {
    if (!(lines[i] in new)) {
      refuse("changed or removed: " lines[i])
    }
  }
  exit failed
}
