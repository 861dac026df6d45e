tacet_program(tacet-agent FOLDERS . LIBRARIES tacet::lock)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/tacet-agent.service DESTINATION lib/systemd/system)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/sysusers.conf DESTINATION lib/sysusers.d RENAME tacet.conf)
