cmake_minimum_required(VERSION 3.20)
project(Divide C)
find_package(Assay REQUIRED)

assay_add_pass(divide divide.c)
assay_add_pass_fuzzers(divide divide.c)

add_executable(divide_test divide_test.c divide.c)
target_link_libraries(divide_test PRIVATE Assay::oracle cmocka)
