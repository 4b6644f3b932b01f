include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/marchkit)
install(TARGETS marchkit EXPORT marchkit)
install(EXPORT marchkit NAMESPACE marchkit:: FILE marchkitConfig.cmake DESTINATION ${package_dir})
install(DIRECTORY include/marchkit DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Releases never break source compatibility, so any newer one satisfies a request.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/marchkitConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/marchkitConfigVersion.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ ZIP)
  set(CPACK_PACKAGE_FILE_NAME marchkit-${PROJECT_VERSION})
  include(CPack)
endif()
