# Apart from the optimizer, so that a program can link that beside SPIRV-Tools without a clash.
assay_library(assay-spirv-tools ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(assay-spirv-tools PRIVATE assay-optimizer ${CMAKE_DL_LIBS})

# What the shared libraries are made of. Only they hold the oracle, for ASSAY_CHECK.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(assay-compat-c OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(assay-compat-c PRIVATE include)
target_link_libraries(assay-compat-c PUBLIC assay-optimizer ${CMAKE_DL_LIBS})
if(NOT ASSAY_OPTIMIZER_ONLY)
  target_compile_definitions(assay-compat-c PRIVATE ASSAY_HAS_ORACLE)
  target_link_libraries(assay-compat-c PUBLIC assay-oracle)
  # Its verdict on the exit status must wait for the exit.
  target_link_options(assay-compat-c INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
endif()

if(NOT ASSAY_CXX_HEADERS)
  return()
endif()
add_library(assay-compat-cxx OBJECT EXCLUDE_FROM_ALL cxx/optimizer.cpp cxx/passes.cpp)
target_include_directories(assay-compat-cxx PRIVATE .)
target_include_directories(assay-compat-cxx SYSTEM PRIVATE ${ASSAY_CXX_HEADERS})
target_link_libraries(assay-compat-cxx PRIVATE assay-optimizer)
# Members that older headers do not declare.
file(READ ${ASSAY_CXX_HEADERS}/spirv-tools/optimizer.hpp header)
if(NOT header MATCHES "RegisterPerformancePasses\\(bool")
  target_compile_definitions(assay-compat-cxx PRIVATE ASSAY_LACKS_PIPELINE_OVERLOADS)
endif()
if(NOT header MATCHES "RegisterPassFromFlag\\([^)]*bool")
  target_compile_definitions(assay-compat-cxx PRIVATE ASSAY_LACKS_FLAG_OVERLOADS)
endif()
