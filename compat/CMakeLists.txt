# Apart from the optimizer, so that a program can link that beside SPIRV-Tools without a clash.
assay_library(assay-spirv-tools ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(assay-spirv-tools PRIVATE assay-optimizer)
