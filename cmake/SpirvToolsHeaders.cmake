# Sets ASSAY_CXX_HEADERS to the folder of <spirv-tools/optimizer.hpp>, if the C++ layer can be built.
set(ASSAY_SPIRV_TOOLS "" CACHE PATH "Prefix of the SPIRV-Tools whose C++ interface to offer")

set(ASSAY_CXX_HEADERS "")
# A cross build that names no C++ compiler would be given the host's.
if(NOT ASSAY_BUILDS_SHARED OR WIN32 OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_COMPILER))
  return()
endif()
foreach(prefix ${ASSAY_SPIRV_TOOLS} ${CMAKE_PREFIX_PATH} $ENV{VULKAN_SDK} $ENV{CONDA_PREFIX}
               /usr/local /usr)
  if(EXISTS ${prefix}/include/spirv-tools/optimizer.hpp)
    include(CheckLanguage)
    check_language(CXX)
    if(CMAKE_CXX_COMPILER)
      enable_language(CXX)
      set(ASSAY_CXX_HEADERS ${prefix}/include)
      return()
    endif()
  endif()
endforeach()
message(STATUS "No libassay-spirv-tools-cxx: it needs a C++ compiler and SPIRV-Tools' headers")
