# The interpreter links the format library alone, so that a fault in the optimizer cannot hide itself.
assay_library(assay-interp floats decode run)
target_link_libraries(assay-interp PUBLIC assay-spirv)
target_compile_definitions(assay-interp PRIVATE _POSIX_C_SOURCE=200809L)

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true ${CMAKE_CURRENT_SOURCE_DIR}/*)
list(FILTER folders EXCLUDE REGEX "/(floats|decode|run|include|CMakeLists.txt)$")
find_package(Threads REQUIRED)
# Static where it can be, so that `assay opt` does not wait for it to load.
find_library(ASSAY_JANSSON NAMES libjansson.a jansson REQUIRED)
assay_library(assay-oracle ${folders})
target_link_libraries(assay-oracle PUBLIC assay-interp assay-optimizer
                                          ${ASSAY_JANSSON} Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(assay-oracle PRIVATE _POSIX_C_SOURCE=200809L)
target_sources(assay-oracle PRIVATE $<TARGET_OBJECTS:assay-host-portable>
                                    $<TARGET_OBJECTS:assay-host-posix>)
target_link_libraries(assay-oracle PUBLIC $<BUILD_INTERFACE:assay-host>)
