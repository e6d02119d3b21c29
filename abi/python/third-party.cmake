# Run as the wheel is installed: adds Boost and oneTBB beside the libraries that need them, and the
# notices of all that the wheel holds. Drivers and the OpenCL loader must be the machine's own.
cmake_policy(VERSION 3.25)
set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
set(notices ${prefix}/third-party)
file(MAKE_DIRECTORY ${notices})

# Sets `found` to whether Debian's package database has a notice for a package or a file.
function(copy_notice what)
  set(package ${what})
  if(IS_ABSOLUTE ${what})
    execute_process(COMMAND dpkg-query --search ${what} OUTPUT_VARIABLE package ERROR_QUIET)
    string(REGEX REPLACE ":.*" "" package "${package}")
  endif()
  set(found OFF PARENT_SCOPE)
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    execute_process(COMMAND dpkg-query --show --showformat [[${source:Package}]] ${package}
      OUTPUT_VARIABLE library)
    file(COPY_FILE /usr/share/doc/${package}/copyright ${notices}/${library}.copyright)
    set(found ON PARENT_SCOPE)
  endif()
endfunction()

file(GLOB libraries ${prefix}/lib/*.so* ${prefix}/lib/perfport/plugins/*.so)
file(GET_RUNTIME_DEPENDENCIES MODULES ${libraries}
  RESOLVED_DEPENDENCIES_VAR needed
  PRE_INCLUDE_REGEXES "^lib(boost_|tbb)"
  PRE_EXCLUDE_REGEXES ".")
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME soname)
  file(REAL_PATH ${library} library)
  copy_notice(${library})
  if(found)
    file(COPY_FILE ${library} ${prefix}/lib/${soname})
  else()
    message(WARNING "${soname} is left out, since its licence was not found. "
                    "This wheel works only where that library is installed.")
  endif()
endforeach()

# What is compiled into our own files.
foreach(package libfmt-dev libspdlog-dev libxxhash-dev nlohmann-json3-dev)
  copy_notice(${package})
endforeach()
file(GLOB licence ${nanobind_folder}/../nanobind-*.dist-info/licenses/LICENSE)
foreach(file IN LISTS licence)
  file(COPY_FILE ${file} ${notices}/nanobind.copyright)
endforeach()
# nanobind's hash table has its notice only at the top of its headers.
set(header ${nanobind_folder}/ext/robin_map/include/tsl/robin_map.h)
if(EXISTS ${header})
  file(READ ${header} text)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  file(WRITE ${notices}/robin-map.copyright "${text}*/\n")
endif()
if(EXISTS ${prefix}/lib/perfport/libwgpu_native.so)
  file(WRITE ${notices}/wgpu-native.copyright
    "wgpu-native is copyright the gfx-rs developers. It is offered under the MIT licence or the\n"
    "Apache License 2.0, whose text is this package's own LICENSE.\n")
endif()
