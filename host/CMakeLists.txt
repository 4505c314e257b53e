# Objects, not libraries: they go into assay-opt and libassay-oracle, so no link line names them.
add_library(assay-host INTERFACE)
target_include_directories(assay-host INTERFACE include internal)

# portable/ is all that assay-opt needs.
set(parts portable)
if(NOT ASSAY_OPTIMIZER_ONLY)
  list(APPEND parts posix)
endif()
foreach(part IN LISTS parts)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.c)
  add_library(assay-host-${part} OBJECT ${sources})
  target_link_libraries(assay-host-${part} PUBLIC assay-host assay-spirv)
endforeach()
