find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

if(ASSAY_SANITIZE)
  set(oracle-rules_test_arguments 2) # trials of each rule, which take ten times as long here
endif()

# Each folder of tests/unit is one cmocka program per file, linked with the library of its name.
foreach(library spirv optimizer interp oracle fuzz)
  file(GLOB sources CONFIGURE_DEPENDS unit/${library}/*_test.c)
  file(GLOB support CONFIGURE_DEPENDS unit/${library}/support/*.c)
  if(support)
    add_library(${library}-test-support STATIC ${support})
    target_link_libraries(${library}-test-support PUBLIC assay-${library} PkgConfig::cmocka)
    target_include_directories(${library}-test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/unit)
    target_compile_definitions(${library}-test-support PUBLIC _POSIX_C_SOURCE=200809L)
  endif()
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    set(test ${library}-${stem})
    add_executable(${test} ${source})
    set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_include_directories(${test} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/unit)
    target_compile_definitions(${test} PRIVATE _POSIX_C_SOURCE=200809L
                                               ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${test} PRIVATE assay-${library} PkgConfig::cmocka PkgConfig::mpfr
                                          $<TARGET_NAME_IF_EXISTS:${library}-test-support>)
    add_test(NAME ${test} COMMAND ${test} ${${test}_arguments})
  endforeach()
endforeach()

file(GLOB subjects CONFIGURE_DEPENDS LIST_DIRECTORIES true files/* ../corpus/regressions)
foreach(subject IN LISTS subjects)
  cmake_path(GET subject FILENAME name)
  add_test(NAME files-${name} COMMAND assay test ${subject})
endforeach()

assay_add_pass(wrong-passes cli/wrong_passes.c)
assay_add_pass(planted-faults bench/planted_faults.c)
add_library(wrong-driver MODULE cli/wrong_driver.c)
set_target_properties(wrong-driver PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM stem)
  add_test(NAME cli-${stem} COMMAND Python3::Interpreter -B -m unittest -v ${stem}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli-${stem} PROPERTIES ENVIRONMENT ASSAY_BUILD=${PROJECT_BINARY_DIR}
                                              SKIP_REGULAR_EXPRESSION "\nOK \\(skipped=")
endforeach()

add_executable(prove-rules rules/prove_rules.c)
target_include_directories(prove-rules PRIVATE ${PROJECT_SOURCE_DIR}/optimizer)
target_link_libraries(prove-rules PRIVATE assay-oracle)
add_test(NAME prove-rules COMMAND prove-rules and_below_shl and_drops_or sconvert_zext fadd_neg)
set_tests_properties(prove-rules PROPERTIES PASS_REGULAR_EXPRESSION "4 rules .* 0 open, 0 wrong")

add_executable(throughput bench/throughput.c)
target_link_libraries(throughput PRIVATE assay-optimizer)

# The linker routes the library's allocations through the test, which makes each fail in turn.
add_executable(spirv-tools-compat_test unit/compat/compat_test.c)
set_target_properties(spirv-tools-compat_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                         ${PROJECT_BINARY_DIR}/tests)
target_include_directories(spirv-tools-compat_test PRIVATE unit)
target_link_libraries(spirv-tools-compat_test PRIVATE assay-spirv-tools assay-spirv PkgConfig::cmocka)
target_link_options(spirv-tools-compat_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
add_test(NAME spirv-tools-compat_test COMMAND spirv-tools-compat_test)

if(ASSAY_CXX_HEADERS)
  add_executable(compat-cxx_test compat/cxx_test.cpp)
  set_target_properties(compat-cxx_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(compat-cxx_test PRIVATE Assay::spirv-tools-cxx-shared PkgConfig::cmocka)
  add_test(NAME compat-cxx_test COMMAND compat-cxx_test)

  add_library(wrong-cxx-layer MODULE compat/wrong_pass.c)
  set_target_properties(wrong-cxx-layer PROPERTIES PREFIX "")
  target_link_libraries(wrong-cxx-layer PRIVATE assay-compat-cxx assay-compat-c)
  # With debug information kept, ld 2.40 crashes on this --wrap.
  target_link_options(wrong-cxx-layer PRIVATE LINKER:--wrap=assay_pass_simplify_cfg,--strip-debug)
endif()

add_test(NAME debug-information
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/debug/same_code.py
                 $<TARGET_FILE:assay-opt> ${PROJECT_SOURCE_DIR}/corpus/shaders)

# lavapipe itself leaks, from code that is unloaded before a suppression could name it.
set_tests_properties(fuzz-driver_test PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

# These start first. Under the sanitizers they take minutes, and are left to `ci/test sanitized-long`.
set_tests_properties(
  cli-test_lures cli-test_guarantees cli-test_extensions cli-test_downstream cli-test_fuzz
  cli-test_reduce debug-information PROPERTIES LABELS long COST 30)
