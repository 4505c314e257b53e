set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/grammar_tables.c ${generated}/include/assay/unstable/spirv.h
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_grammar.py
          ${ASSAY_GRAMMAR} ${CMAKE_CURRENT_SOURCE_DIR}/newer_names.txt ${generated}
  DEPENDS generate_grammar.py newer_names.txt ${ASSAY_GRAMMAR}/spirv.core.grammar.json
  VERBATIM)

add_custom_command(
  OUTPUT ${generated}/opcode_table.c
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_opcodes.py
          ${ASSAY_GRAMMAR} ${CMAKE_CURRENT_SOURCE_DIR}/opcodes.txt ${generated}/opcode_table.c
  DEPENDS generate_opcodes.py opcodes.txt ${generated}/grammar_tables.c
  VERBATIM)

assay_library(assay-spirv ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(assay-spirv PRIVATE ${generated}/grammar_tables.c ${generated}/opcode_table.c)
target_include_directories(assay-spirv PUBLIC $<BUILD_INTERFACE:${generated}/include>)
target_compile_definitions(assay-spirv PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
if(NOT MSVC)
  target_link_libraries(assay-spirv PUBLIC m)
endif()
