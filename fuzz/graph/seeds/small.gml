graph [
  directed 1
  node [ id 1 label "a" ]
  node [ id 2 graphics [ x 1.5 ] ]
  edge [ source 1 target 2 weight 2.5 ]
]
