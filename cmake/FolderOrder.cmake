# The build fails if a folder uses one that comes after it in folders.txt.
set(objects assay-spirv assay-optimizer assay-host-portable assay-host-posix assay-interp
            assay-oracle assay-spirv-tools assay-fuzz assay-cli-portable assay)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
set(listing ${PROJECT_BINARY_DIR}/objects.txt)
file(GENERATE OUTPUT ${listing} CONTENT "$<JOIN:${objects},\n>")
add_custom_command(
  OUTPUT folder-order.checked
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/check_order.py ${CMAKE_NM}
          ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${listing}
  COMMAND ${CMAKE_COMMAND} -E touch folder-order.checked
  DEPENDS assay assay-spirv-tools cmake/check_order.py cmake/folders.txt
  VERBATIM)
add_custom_target(folder-order ALL DEPENDS folder-order.checked)
