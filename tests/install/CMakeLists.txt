# A project of a user's: against the installed package, or with ASSAY_URL through FetchContent.
cmake_minimum_required(VERSION 3.20)
project(Client C)

if(ASSAY_URL)
  include(FetchContent)
  FetchContent_Declare(Assay GIT_REPOSITORY ${ASSAY_URL} GIT_TAG ${ASSAY_COMMIT})
  FetchContent_MakeAvailable(Assay)
else()
  find_package(Assay 0.1 REQUIRED)
endif()

enable_testing()
foreach(library opt opt-shared oracle oracle-shared)
  if(TARGET Assay::${library})
    string(REPLACE -shared "" source ${library}_client.c)
    add_executable(${library}-client ${source})
    target_link_libraries(${library}-client PRIVATE Assay::${library})
    add_test(NAME ${library} COMMAND ${library}-client ${MODULE})
  endif()
endforeach()

assay_add_shaders(shaders SOURCES shaders/row_sums.comp shaders/tone_map.frag)
