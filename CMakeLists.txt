cmake_minimum_required(VERSION 3.20)
project(Assay VERSION 0.1.0 LANGUAGES C)

option(ASSAY_OPTIMIZER_ONLY "Build only the optimizer, which needs no library but libc" OFF)
option(ASSAY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ASSAY_SHARED "Build shared libraries beside the static ones" ON)
option(ASSAY_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(ASSAY_WERROR "Treat warnings as errors" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

# On a small shader, loading libc takes longer than optimizing. Sanitizers need it loaded.
include(CMakeDependentOption)
include(CheckLinkerFlag)
check_linker_flag(C -static ASSAY_CAN_LINK_STATICALLY)
cmake_dependent_option(ASSAY_STATIC "Link assay-opt statically" ON
  "CMAKE_SYSTEM_NAME STREQUAL Linux;ASSAY_CAN_LINK_STATICALLY;NOT ASSAY_SANITIZE" OFF)

# A sanitizer's runtime belongs to the program, and a fuzzing engine's too.
if(ASSAY_SHARED AND NOT ASSAY_SANITIZE)
  set(ASSAY_BUILDS_SHARED ON)
endif()

include(cmake/Settings.cmake)
include(cmake/SpirvHeaders.cmake)
include(cmake/SpirvToolsHeaders.cmake)
include(cmake/AssayPass.cmake)
include(cmake/AssayShaders.cmake)

# A folder uses only those before it.
set(folders spirv optimizer host oracle compat fuzz cli)
if(ASSAY_OPTIMIZER_ONLY)
  list(REMOVE_ITEM folders oracle fuzz)
endif()
if(ASSAY_TESTS AND NOT ASSAY_OPTIMIZER_ONLY)
  enable_testing()
  list(APPEND folders tests)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()

include(cmake/Libraries.cmake)
if(tests IN_LIST folders)
  include(cmake/FolderOrder.cmake)
endif()
if(ASSAY_INSTALL)
  include(cmake/Install.cmake)
endif()
