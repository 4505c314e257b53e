# Sets ASSAY_GRAMMAR to the folder of the newest SPIRV-Headers' JSON grammars that can be found.
set(ASSAY_SPIRV_HEADERS "" CACHE PATH "Prefix of the SPIRV-Headers to use, in place of a search")

if(ASSAY_SPIRV_HEADERS)
  set(prefixes ${ASSAY_SPIRV_HEADERS})
else()
  set(prefixes ${CMAKE_PREFIX_PATH} $ENV{VULKAN_SDK} $ENV{CONDA_PREFIX} /usr/local /usr)
endif()

# The grammar's own revision seldom changes, but it only ever gains instructions.
set(most_instructions 0)
foreach(prefix IN LISTS prefixes)
  set(folder ${prefix}/include/spirv/unified1)
  if(EXISTS ${folder}/spirv.core.grammar.json)
    file(STRINGS ${folder}/spirv.core.grammar.json opcodes REGEX "\"opcode\"")
    list(LENGTH opcodes count)
    if(count GREATER most_instructions)
      set(most_instructions ${count})
      set(ASSAY_GRAMMAR ${folder})
    endif()
  endif()
endforeach()

if(NOT ASSAY_GRAMMAR)
  message(FATAL_ERROR "No SPIRV-Headers under: ${prefixes}. Install them (Debian: spirv-headers) "
                      "or set ASSAY_SPIRV_HEADERS to their prefix.")
endif()
message(STATUS "SPIR-V grammar: ${ASSAY_GRAMMAR}")
