# Reads `readelf --debug-dump=info`, and prints a line for each public type, field and enumerator.
# The compiler supplies the list, so that none can be forgotten.

# A record with no tag goes by the name of the typedef or field that has it as its type.
function print_record(id, known_as,    i, field) {
  print (tags[id] == "union_type" ? "union" : "struct"), known_as, sizes[id]
  for (i = 1; i <= member_counts[id]; i++) {
    field = members[id, i]
    print "field", known_as, (field in names ? names[field] : "_"), offsets[field] + 0
  }
  for (i = 1; i <= member_counts[id]; i++) {
    field = members[id, i]
    print_if_untagged(types[field], known_as "." (field in names ? names[field] : "_"))
  }
}

function print_if_untagged(id, known_as) {
  if (id in member_counts && !(id in names)) {
    print_record(id, known_as)
  }
}

# An entry starts " <depth><id>: Abbrev Number: N (DW_TAG_tag)".
/DW_TAG_/ {
  split($1, place, /[<>]+/)
  entry = entries[++count] = "<0x" place[3] ">"
  parents[place[2]] = entry
  tags[entry] = $NF
  gsub(/\(DW_TAG_|\)/, "", tags[entry])
  if (tags[entry] == "member") {
    parent = parents[place[2] - 1]
    members[parent, ++member_counts[parent]] = entry
  }
}
/DW_AT_name/ { names[entry] = $NF }
/DW_AT_type/ { types[entry] = $NF }
/DW_AT_byte_size/ { sizes[entry] = $NF }
/DW_AT_data_member_location/ { offsets[entry] = $NF }
/DW_AT_const_value/ { values[entry] = $NF }

END {
  for (n = 1; n <= count; n++) {
    entry = entries[n]
    if (!(entry in names) || names[entry] !~ /^(pp|PP)_.*[^_]$/) {
      continue
    }
    if (entry in member_counts) {
      print_record(entry, names[entry])
    } else if (tags[entry] == "enumerator") {
      print "enum", names[entry], values[entry]
    } else if (tags[entry] == "typedef") {
      print "typedef", names[entry]
      print_if_untagged(types[entry], names[entry])
    }
  }
}
