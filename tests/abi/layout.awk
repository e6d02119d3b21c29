# Reads `readelf --debug-dump=info`, and prints a line for each public type, field and enumerator.
# The compiler supplies the list, so that none can be forgotten.

function finish_entry() {
  if (depth == 1) {
    record = ""
  }
  if (tag ~ /^(structure|union)_type$/ && name ~ /^pp_/ && size != "") {
    record = name
    print (tag == "union_type" ? "union" : "struct"), name, size
  } else if (tag == "member" && record != "") {
    print "field", record, (name == "" ? "(anonymous)" : name), offset + 0
  } else if (tag == "enumerator" && name ~ /^PP_/) {
    print "enum", name, value
  } else if (tag == "typedef" && name ~ /^pp_/) {
    print "typedef", name
  }
  name = size = offset = value = ""
}

/Abbrev Number/ {
  finish_entry()
  depth = substr($1, 2) + 0
  tag = $NF
  gsub(/\(DW_TAG_|\)/, "", tag)
}
/DW_AT_name/ { name = $NF }
/DW_AT_byte_size/ { size = $NF }
/DW_AT_data_member_location/ { offset = $NF }
/DW_AT_const_value/ { value = $NF }
END { finish_entry() }
