tacet_test(lease FOLDERS . LIBRARIES tacet::sim tacet::problem SUITES LeaseCheck LeaseSimulation)
