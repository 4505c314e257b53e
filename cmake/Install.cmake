include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(templates ${PROJECT_SOURCE_DIR}/cmake/package)
set(generated ${PROJECT_BINARY_DIR}/package)

# Builds all that the rules below install, and no test.
add_custom_target(assay-installed DEPENDS ${published})

install(TARGETS ${published} EXPORT Assay INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(folder IN LISTS public_includes ITEMS ${PROJECT_BINARY_DIR}/spirv/generated/include)
  install(DIRECTORY ${folder}/assay TYPE INCLUDE)
endforeach()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/assay)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/assay)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Assay)
install(EXPORT Assay NAMESPACE Assay:: FILE AssayTargets.cmake DESTINATION ${package_folder})
configure_file(${templates}/AssayConfig.cmake.in ${generated}/AssayConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/AssayConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/AssayConfig.cmake ${generated}/AssayConfigVersion.cmake
              cmake/AssayShaders.cmake
        DESTINATION ${package_folder})

# Paths are relative to the file, so that an unpacked tarball works wherever it lies.
function(assay_install_pkgconfig name description static_needs)
  file(RELATIVE_PATH includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  if(ASSAY_SHARED)
    string(PREPEND static_needs "\nLibs.private: ")
  endif()
  configure_file(${templates}/library.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
assay_install_pkgconfig(assay-opt "SPIR-V optimizer" "-lassay-spirv -lm")
assay_install_pkgconfig(assay-spirv-tools "SPIRV-Tools' C optimizer interface, on Assay"
                        "-lassay-opt -lassay-spirv -lm")
if(ASSAY_CXX_HEADERS)
  assay_install_pkgconfig(assay-spirv-tools-cxx "spvtools::Optimizer, on Assay" "")
endif()

if(NOT ASSAY_OPTIMIZER_ONLY)
  assay_install_pkgconfig(assay-oracle "Checks SPIR-V optimizations by executing them"
                          "-lassay-interp -lassay-opt -lassay-spirv -lm -pthread")
  install(FILES $<TARGET_FILE_DIR:assay>/assay-dynamic TYPE BIN)
  install(FILES cmake/AssayPass.cmake fuzz/targets/entry.c DESTINATION ${package_folder})
  install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/assay)
  install(FILES ${templates}/completion.bash RENAME assay
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${templates}/completion.bash RENAME assay-opt
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(
      OUTPUT ${generated}/assay.1
      COMMAND Python3::Interpreter ${templates}/write_man_page.py $<TARGET_FILE:assay>
              ${generated}/assay.1
      DEPENDS assay ${templates}/write_man_page.py
      VERBATIM)
    add_custom_target(assay-man-page ALL DEPENDS ${generated}/assay.1)
    add_dependencies(assay-installed assay-man-page)
    file(CONFIGURE OUTPUT ${generated}/assay-opt.1 CONTENT ".so man1/assay.1\n")
    install(FILES ${generated}/assay.1 ${generated}/assay-opt.1
            DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_NAME assay)
  set(CPACK_PACKAGE_VENDOR "The Assay project")
  set(CPACK_PACKAGE_CONTACT "The Assay project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "SPIR-V optimizer that checks its own work")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_GENERATOR TGZ)
  if(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "spirv-tools, glslang-tools, libvulkan1")
  include(CPack)
endif()
