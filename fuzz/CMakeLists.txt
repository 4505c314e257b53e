file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true ${CMAKE_CURRENT_SOURCE_DIR}/*)
list(FILTER folders EXCLUDE REGEX "/(targets|include|CMakeLists.txt)$")
assay_library(assay-fuzz ${folders})
target_link_libraries(assay-fuzz PUBLIC assay-oracle)
target_compile_definitions(assay-fuzz PRIVATE _XOPEN_SOURCE=700)

set(ASSAY_FUZZ_ENGINE "" CACHE STRING
    "Build the fuzz targets for: libfuzzer; afl (with afl-clang-fast); or external (as OSS-Fuzz does)")

add_executable(assay-fuzz-dictionary EXCLUDE_FROM_ALL targets/dictionary.c)
target_link_libraries(assay-fuzz-dictionary PRIVATE assay-spirv)

# afl-fuzz loads this itself, so it comes from a build that has neither an engine nor a sanitizer,
# with CMAKE_POSITION_INDEPENDENT_CODE.
file(GLOB mutator CONFIGURE_DEPENDS gen/*.c mutate/*.c)
add_library(assay-afl-mutator MODULE EXCLUDE_FROM_ALL targets/afl_mutator.c harness/mutate_bytes.c ${mutator})
target_include_directories(assay-afl-mutator PRIVATE include ../oracle/include ../host/include)
target_link_libraries(assay-afl-mutator PRIVATE assay-optimizer)
set_target_properties(assay-afl-mutator PROPERTIES PREFIX "")

if(ASSAY_FUZZ_ENGINE STREQUAL "libfuzzer")
  # The interpreter is left out: its paths would crowd the corpus, and it would run far slower.
  foreach(library assay-spirv assay-optimizer assay-oracle)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(${library} INTERFACE -fsanitize=fuzzer-no-link)
  endforeach()
elseif(ASSAY_FUZZ_ENGINE STREQUAL "external")
  enable_language(CXX)
elseif(NOT ASSAY_FUZZ_ENGINE MATCHES "^(afl|)$")
  message(FATAL_ERROR "ASSAY_FUZZ_ENGINE is libfuzzer, afl or external, not ${ASSAY_FUZZ_ENGINE}")
endif()

add_custom_target(fuzz-targets DEPENDS assay-fuzz-dictionary)
foreach(name reader assembler amber round-trip generated mutated oracle edits prover)
  set(target assay-fuzz-${name})
  add_executable(${target} EXCLUDE_FROM_ALL targets/entry.c)
  add_dependencies(fuzz-targets ${target})
  target_link_libraries(${target} PRIVATE assay-fuzz)
  target_compile_definitions(${target} PRIVATE ASSAY_FUZZ_TARGET="${name}")
  if(name MATCHES "reader|round-trip|mutated")
    target_compile_definitions(${target} PRIVATE ASSAY_FUZZ_MODULES)
  endif()
  if(name STREQUAL "mutated")
    # A pass that ASSAY_FUZZ_LOAD brings calls into the target, and may call what nothing else does.
    target_link_options(${target} PRIVATE
      "SHELL:-Wl,--whole-archive $<TARGET_FILE:assay-optimizer> $<TARGET_FILE:assay-spirv> -Wl,--no-whole-archive")
    set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
  endif()
  if(ASSAY_FUZZ_ENGINE STREQUAL "external")
    target_link_libraries(${target} PRIVATE $ENV{LIB_FUZZING_ENGINE})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
