# What a run's report is shown as, by pprun and by Python: text, and a page.

# page.html, with its style and scripts put in place, becomes a string in the library.
function(read_parts variable)
  set(whole "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
    file(READ page/${file} text)
    string(APPEND whole "${text}")
  endforeach()
  set(${variable} "${whole}" PARENT_SCOPE)
endfunction()
read_parts(html page.html)
read_parts(style page.css)
read_parts(script
  elements.js run.js summary.js roofline.js lanes.js timeline.js card.js code.js source.js main.js)
string(REPLACE "{{style}}" "${style}" html "${html}")
string(REPLACE "{{script}}" "${script}" html "${html}")
file(CONFIGURE OUTPUT page.inc CONTENT "R\"embedded(@html@)embedded\"" @ONLY)

find_package(nlohmann_json REQUIRED)
add_library(pp-report STATIC explanation.cpp page.cpp timeline.cpp)
target_include_directories(pp-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pp-report PRIVATE
  pp-apps-common perfport::compiler perfport::core nlohmann_json::nlohmann_json)
# Optimising it would cost more than it saves.
set_source_files_properties(page.cpp PROPERTIES COMPILE_OPTIONS -O0)
