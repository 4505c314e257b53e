# assay_add_shaders(TARGET SOURCES file... [options]) compiles, optimizes and checks shaders as a part
# of the build. docs/builds.md gives the options.

# The functions keep these policies, whatever version the project asks for.
cmake_policy(VERSION 3.20)

# Sets `out` to the command that compiles `source` to `module`, and lists its includes in `module`.d.
function(_assay_compile_command out source module)
  find_program(ASSAY_SHADER_COMPILER NAMES glslang glslangValidator glslc
               HINTS $ENV{VULKAN_SDK}/bin DOC "glslang or glslc, for assay_add_shaders" REQUIRED)
  cmake_path(GET ASSAY_SHADER_COMPILER STEM compiler)
  if(compiler STREQUAL glslc)
    # It does not escape the spaces in a dependency file, so the folders above are kept out of that.
    file(RELATIVE_PATH source ${CMAKE_CURRENT_BINARY_DIR} ${source})
    file(RELATIVE_PATH module ${CMAKE_CURRENT_BINARY_DIR} ${module})
  endif()
  set(options "")
  foreach(folder IN LISTS given_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND options -I${folder})
  endforeach()
  foreach(definition IN LISTS given_DEFINITIONS)
    list(APPEND options -D${definition})
  endforeach()

  if(compiler STREQUAL glslc)
    list(APPEND options --target-env=${given_TARGET_ENV} -MD -MF ${module}.d)
    if(source MATCHES "\\.([a-z]+)\\.(glsl|hlsl)$")
      list(APPEND options -fshader-stage=${CMAKE_MATCH_1})
    endif()
  else()
    list(APPEND options --quiet -V --target-env ${given_TARGET_ENV} --depfile ${module}.d)
    if(source MATCHES "\\.hlsl$")
      list(APPEND options -e main -Od)
    endif()
  endif()
  set(${out} ${ASSAY_SHADER_COMPILER} ${options} ${given_COMPILE_OPTIONS} ${source} -o ${module}
      PARENT_SCOPE)
endfunction()

# Adds the rule for the unoptimized module.
function(_assay_compile source module)
  if(source MATCHES "\\.spv(asm)?$")
    add_custom_command(OUTPUT ${module} COMMAND ${CMAKE_COMMAND} -E copy ${source} ${module}
                       DEPENDS ${source} VERBATIM)
  else()
    _assay_compile_command(command ${source} ${module})
    add_custom_command(OUTPUT ${module} COMMAND ${command} DEPENDS ${source} DEPFILE ${module}.d
                       VERBATIM)
  endif()
endfunction()

# Keeps `copy` equal to the source's file of set-ups, or absent. Sets `out` to it if there is one.
function(_assay_copy_inputs out source copy)
  cmake_path(REMOVE_EXTENSION source LAST_ONLY OUTPUT_VARIABLE stem)
  file(GLOB whole CONFIGURE_DEPENDS ${source}.inputs)
  file(GLOB short CONFIGURE_DEPENDS ${stem}.inputs)
  set(found ${whole} ${short})
  set(${out} "" PARENT_SCOPE)
  if(found)
    list(GET found 0 inputs)
    add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_COMMAND} -E copy ${inputs} ${copy}
                       DEPENDS ${inputs} VERBATIM)
    set(${out} ${copy} PARENT_SCOPE)
  else()
    file(REMOVE ${copy})
  endif()
endfunction()

function(assay_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "OUTPUT_DIRECTORY;TARGET_ENV"
    "SOURCES;FLAGS;CHECK_OPTIONS;COMPILE_OPTIONS;DEFINITIONS;INCLUDE_DIRECTORIES")
  if(DEFINED given_UNPARSED_ARGUMENTS OR NOT given_SOURCES)
    message(FATAL_ERROR "assay_add_shaders(${target} ${given_UNPARSED_ARGUMENTS}): "
                        "expected SOURCES and files after the target")
  endif()
  if(NOT DEFINED given_FLAGS)
    set(given_FLAGS -O)
  endif()
  if(NOT given_TARGET_ENV)
    set(given_TARGET_ENV vulkan1.2)
  endif()
  if(NOT given_OUTPUT_DIRECTORY)
    set(given_OUTPUT_DIRECTORY .)
  endif()
  cmake_path(ABSOLUTE_PATH given_OUTPUT_DIRECTORY BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
             NORMALIZE OUTPUT_VARIABLE output_folder)

  # An existing target gets the shaders built before it.
  set(name ${target})
  if(TARGET ${target})
    set(name ${target}-shaders)
  endif()
  list(PREPEND given_FLAGS --target-env=${given_TARGET_ENV})
  if(ASSAY_PROGRAM OR TARGET Assay::assay)
    set(program ${ASSAY_PROGRAM})
    if(NOT program)
      set(program $<TARGET_FILE:Assay::assay>)
    endif()
    set(optimize ${program} opt --check ${given_CHECK_OPTIONS})
    list(REMOVE_ITEM optimize --allow-inconclusive)
  else()
    message(STATUS "${name}: optimized but not checked, since this Assay has no oracle")
    set(program $<TARGET_FILE:Assay::assay-opt>)
    set(optimize ${program})
  endif()

  set(outputs "")
  foreach(source IN LISTS given_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    if(relative MATCHES "^\\.\\./" OR NOT relative)
      cmake_path(GET source FILENAME relative)
    endif()
    string(REGEX REPLACE "\\.spv(asm)?$" "" relative ${relative})
    set(plain ${CMAKE_CURRENT_BINARY_DIR}/${name}.unoptimized/${relative})
    cmake_path(SET output NORMALIZE ${output_folder}/${relative}.spv)
    if(output IN_LIST outputs OR output STREQUAL source)
      message(FATAL_ERROR "assay_add_shaders(${target}): ${source} would overwrite ${output}")
    endif()
    cmake_path(GET plain PARENT_PATH plain_folder)
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${plain_folder} ${folder})

    set(flags ${given_FLAGS})
    if(source MATCHES "\\.hlsl$")
      list(PREPEND flags --legalize-hlsl)
    endif()
    _assay_compile(${source} ${plain}.spv)
    _assay_copy_inputs(inputs ${source} ${plain}.inputs)
    add_custom_command(OUTPUT ${output} COMMAND ${optimize} ${flags} ${plain}.spv -o ${output}
                       DEPENDS ${plain}.spv ${inputs} ${program}
                       COMMENT "Optimizing ${relative}" VERBATIM)
    list(APPEND outputs ${output})
    if("--check" IN_LIST optimize)
      add_test(NAME ${name}/${relative}
               COMMAND ${program} check ${given_CHECK_OPTIONS} ${flags} ${plain}.spv)
    endif()
  endforeach()

  add_custom_target(${name} ALL DEPENDS ${outputs})
  if(NOT name STREQUAL target)
    add_dependencies(${target} ${name})
  endif()
  set_target_properties(${target} PROPERTIES ASSAY_SHADERS "${outputs}")
endfunction()
