find_package(TBB 2021 CONFIG REQUIRED)
add_vendor_library(tbb onetbb
  onetbb/indexing.cpp onetbb/library.cpp onetbb/orderings.cpp onetbb/random.cpp
  onetbb/sparse.cpp onetbb/sums.cpp)
target_link_libraries(pp-vendor-onetbb PRIVATE TBB::tbb)
# Unlike the rest of the project's C++, these are the loops that do the work, so they are optimised
# whatever the build type.
set(level -O3)
if(PP_SANITIZE)
  set(level -O1)
endif()
target_compile_options(pp-vendor-onetbb PRIVATE -fopenmp-simd -fno-trapping-math ${level})

add_vendor_library(tbb openblas openblas.cpp)
