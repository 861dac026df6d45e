tacet_script_test(browser_lint run lint)
tacet_script_test(browser run test)
# Both may install into node_modules.
set_tests_properties(browser_lint browser PROPERTIES RESOURCE_LOCK node_modules)
