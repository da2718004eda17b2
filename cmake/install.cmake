# What `cmake --install` puts under a prefix. The conda package and the image hold the same.

include(GNUInstallDirs)

# joust looks for joust-worker in its own folder. Both keep the path of the libraries that they were
# built with: any that lie under the prefix, such as another libllama, need not be the same.
set_target_properties(joust joust-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS joust joust-worker)

install(FILES packaging/joust.yaml DESTINATION "${CMAKE_INSTALL_DATADIR}/joust")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/licenses/joust")

# systemd reads lib/ on every architecture.
install(FILES packaging/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME joust.conf)
install(CODE "
  set(unit_template [[${PROJECT_SOURCE_DIR}/packaging/systemd/joust.service.in]])
  set(bindir [[${CMAKE_INSTALL_BINDIR}]])")
install(SCRIPT cmake/install_unit.cmake)
