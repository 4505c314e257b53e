file(GLOB_RECURSE passes CONFIGURE_DEPENDS passes/*.c)
set(registry ${CMAKE_CURRENT_BINARY_DIR}/registry.c)
add_custom_command(
  OUTPUT ${registry}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/list_passes.py ${registry} ${passes}
  DEPENDS list_passes.py ${passes}
  VERBATIM)

assay_library(assay-optimizer ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(assay-optimizer PRIVATE ${registry})
target_link_libraries(assay-optimizer PUBLIC assay-spirv)
set_target_properties(assay-optimizer PROPERTIES OUTPUT_NAME assay-opt)
