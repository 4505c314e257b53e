# portable/ is plain C11 on the optimizer alone: all of assay-opt, and the base of assay.
file(GLOB portable CONFIGURE_DEPENDS portable/*.c)
add_library(assay-cli-portable OBJECT ${portable})
target_link_libraries(assay-cli-portable PUBLIC assay-optimizer assay-host)
target_include_directories(assay-cli-portable PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(assay-opt assay_opt.c)
target_link_libraries(assay-opt PRIVATE assay-cli-portable assay-host-portable)
if(MSVC)
  target_sources(assay-opt PRIVATE windows/assay-opt.manifest)
elseif(WIN32)
  target_sources(assay-opt PRIVATE windows/assay-opt.rc)
endif()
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
list(FILTER sources EXCLUDE REGEX "/cli/assay_opt\\.c$")
add_executable(assay ${sources})
target_include_directories(assay PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(assay PRIVATE _XOPEN_SOURCE=700)
target_link_libraries(assay PRIVATE assay-cli-portable assay-fuzz)
# A pass that --load brings calls into the program, and may call what nothing else does.
target_link_options(assay PRIVATE
  "SHELL:-Wl,--whole-archive $<TARGET_FILE:assay-optimizer> $<TARGET_FILE:assay-spirv> -Wl,--no-whole-archive")
set_target_properties(assay PROPERTIES ENABLE_EXPORTS ON)

# The name under which scripts may know it.
add_custom_command(TARGET assay POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E create_symlink assay $<TARGET_FILE_DIR:assay>/assay-dynamic)
add_custom_target(assay-dynamic DEPENDS assay)
