cmake_minimum_required(VERSION 3.20)
project(Shaders C)

# An installed Assay, or with -DASSAY_URL=... one that is fetched and built.
if(ASSAY_URL)
  include(FetchContent)
  set(ASSAY_COMMIT main CACHE STRING "The revision of Assay to fetch")
  FetchContent_Declare(Assay GIT_REPOSITORY ${ASSAY_URL} GIT_TAG ${ASSAY_COMMIT})
  FetchContent_MakeAvailable(Assay)
else()
  find_package(Assay REQUIRED)
endif()

enable_testing()
assay_add_shaders(shaders SOURCES row_sums.comp tone_map.frag)
