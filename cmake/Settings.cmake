if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Python3 REQUIRED COMPONENTS Interpreter)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
  # Contraction would make folded floats depend on the host.
  add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wvla
                      -Wno-missing-field-initializers
                      "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
  if(NOT WIN32 AND NOT APPLE)
    # Else position-independent code may not inline a function that other files can call.
    add_compile_options(-fno-semantic-interposition)
  endif()
  if(ASSAY_WERROR)
    add_compile_options(-Werror)
  endif()
endif()

if(ASSAY_SANITIZE)
  add_compile_options(-fsanitize=${ASSAY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${ASSAY_SANITIZE})
  if(ASSAY_SANITIZE MATCHES "address")
    add_compile_definitions(ASSAY_POISON_ARENAS)
    if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
      # Z3 throws exceptions, and the sanitizer looks for the C++ runtime only at start-up.
      add_link_options(LINKER:--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state)
    endif()
  endif()
endif()

# A static library of all the C files in the given folders and below them. The headers under
# include/ are installed, and those under internal/ are not.
function(assay_library name)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/internal>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
