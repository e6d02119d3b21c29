find_path(PP_CLBLAST_INCLUDE_DIR clblast_c.h DOC "The folder that holds clblast_c.h")
if(NOT PP_CLBLAST_INCLUDE_DIR)
  message(STATUS
    "Vendor library clblast: left out, since it was not found (install libclblast-dev)")
  return()
endif()

find_package(OpenCL 1.2 REQUIRED)
add_vendor_library(opencl clblast clblast.cpp)
target_include_directories(pp-vendor-clblast SYSTEM PRIVATE ${PP_CLBLAST_INCLUDE_DIR})
target_compile_definitions(pp-vendor-clblast PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(pp-vendor-clblast PRIVATE OpenCL::OpenCL)
