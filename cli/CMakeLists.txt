# portable/ is plain C11 on the optimizer alone: all of assay-opt, and the base of assay.
file(GLOB portable CONFIGURE_DEPENDS portable/*.c)
add_library(assay-cli-portable OBJECT ${portable})
target_link_libraries(assay-cli-portable PUBLIC assay-optimizer)
target_include_directories(assay-cli-portable PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(assay-opt assay_opt.c)
target_link_libraries(assay-opt PRIVATE assay-cli-portable)
if(ASSAY_STATIC)
  target_link_options(assay-opt PRIVATE -static)
endif()

if(ASSAY_OPTIMIZER_ONLY)
  return()
endif()

# commands/NAME.c defines cli_command_NAME. A command's further files go in commands/NAME/.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
list(TRANSFORM commands REPLACE ".*/(.*)\\.c$" "CLI_COMMAND(\\1)\n")
string(JOIN "" command_list ${commands})
file(CONFIGURE OUTPUT generated/command_list.h CONTENT "${command_list}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${portable})
list(FILTER sources EXCLUDE REGEX "/cli/(assay_opt|main|static/hand_over)\\.c$")
add_library(assay-cli OBJECT ${sources})
target_include_directories(assay-cli PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(assay-cli PUBLIC _XOPEN_SOURCE=700)
target_link_libraries(assay-cli PUBLIC assay-cli-portable assay-fuzz)

set(dynamic assay)
if(ASSAY_STATIC)
  set(dynamic assay-dynamic)
  add_executable(assay main.c static/hand_over.c)
  target_compile_definitions(assay PRIVATE ASSAY_STATIC)
  target_link_libraries(assay PRIVATE assay-cli assay-cli-portable)
  target_link_options(assay PRIVATE -static LINKER:--wrap=dlopen)
  add_dependencies(assay assay-dynamic)
endif()

add_executable(${dynamic} main.c)
target_link_libraries(${dynamic} PRIVATE assay-cli assay-cli-portable)
# A pass that --load brings calls into the program, and may call what nothing else does.
target_link_options(${dynamic} PRIVATE
  "SHELL:-Wl,--whole-archive $<TARGET_FILE:assay-optimizer> $<TARGET_FILE:assay-spirv> -Wl,--no-whole-archive")
set_target_properties(${dynamic} PROPERTIES ENABLE_EXPORTS ON)
