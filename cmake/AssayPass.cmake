# The pass author's kit: see docs/writing-a-pass.md.

# Builds NAME.so for `assay --load`. It links nothing: the program that loads it has the library.
function(assay_add_pass name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" C_STANDARD 11)
  target_include_directories(${name} PRIVATE
                             $<TARGET_PROPERTY:Assay::oracle,INTERFACE_INCLUDE_DIRECTORIES>)
  add_dependencies(${name} Assay::oracle) # in Assay's own build, a header is generated
endfunction()

# Builds NAME-fuzzer, which runs the pass on mutated modules under the audit and the oracle. It is a
# libFuzzer target with clang, and an AFL++ target with afl-clang-fast. Other compilers build none.
function(assay_add_pass_fuzzers name)
  if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
    message(STATUS "${name}-fuzzer needs clang or afl-clang-fast")
    return()
  endif()
  # Beside this file once installed, and otherwise in the source tree.
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB entry ${here}/entry.c ${here}/../fuzz/targets/entry.c)
  add_executable(${name}-fuzzer ${entry} ${ARGN})
  target_compile_definitions(${name}-fuzzer PRIVATE ASSAY_FUZZ_TARGET="mutated" ASSAY_FUZZ_MODULES
                                                    ASSAY_FUZZ_PLUGIN)
  target_compile_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}-fuzzer PRIVATE Assay::fuzz)
endfunction()
