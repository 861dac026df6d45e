#include <gmock/gmock.h>

#include "graph/support.hpp"

namespace tacet::graph {
namespace {

using ::testing::HasSubstr;

TEST(EdgeList, ReadsTheDialectsOfATable) {
  for (const char* text : {
           "ann,bob,2\nbob,cy,3\n",
           "ann\tbob\t2\nbob cy 3 # mixed blanks\n",
           "from|to|cost\nann|bob|2\nbob|cy|3\n",
           "Weight;Target;Source\n2;bob;ann\n3;cy;bob\n",
           "\"\",\"from\",\"to\",\"weight\"\n\"1\",\"ann\",\"bob\",\"2\"\n\"2\",\"bob\",\"cy\",\"3\"\n",
           ",who,whom,weight\n0,ann,bob,2\n1,bob,cy,3\n",
           "Friends,,\nExported in May,,\n,,\nsource,target,weight\nann,bob,2\n,,\nbob,cy,3\n",
           "Friends\nwho,whom,weight\nann,bob,2\nbob,cy,3\n",
           "sep=;\nsource;target;weight;\nann;bob;2;\nbob;cy;3;\n",
           "source, target, weight\n ann , bob , 2\nbob,cy,3.0e0\n",
           "node1,node2,note,weight\nann,bob,\"x, \"\"y\"\"\nz\",2\nbob,cy,a;b,3\n",
           "source,target,weight\nann,bob,2\nsource,target,weight\nbob,cy,3\n",
           "cable,bus0,bus1,length\n0,ann,bob,2\n1,bob,cy,3\n",
           "3 2\nann bob 2\nbob cy 3\n",
           "3\n2\nann bob 2\nbob cy 3\n",
           "3\nann,bob,2\nbob,cy,3\n",
           "# src dst year weight\nann bob 1999 2\nbob cy 2001 3\n",
           "% sym posweighted\nann bob 2 1999\nbob cy 3 2001\n",
           "ann bob {'colour': 'red', 'weight': 2}\nbob cy {'weight': 3}\n",
       }) {
    EXPECT_EQ(read(text), "ann bob cy | ann-bob:2 bob-cy:3") << text;
  }
}

TEST(EdgeList, TellsAHeaderFromAnEdge) {
  EXPECT_EQ(read("left,right\n1,2\n2,3\n"), "1 2 3 | 1-2 2-3");
  EXPECT_EQ(read("node1,node2\nnode3,node4\n"), "node1 node2 node3 node4 | node1-node2 node3-node4");
  EXPECT_EQ(read("source,sink\nsource,a\n"), "source sink a | source-sink source-a");
  EXPECT_EQ(read("4 2\n2 3 #new\n3 4 #old\n"), "4 2 3 | 4-2 4-3 2-3");
  EXPECT_EQ(read("u v\nw x\n"), "u v w x | u-v w-x");
  EXPECT_EQ(read("hub 1\nhub 2\n"), "hub 1 2 | hub-1 hub-2");
  EXPECT_EQ(read("a b\nb 1\n1 2\n"), "a b 1 2 | a-b b-1 1-2");
  EXPECT_EQ(read("a b\nsource sink\n"), "a b source sink | a-b source-sink");
}

TEST(EdgeList, NamesAreBytes) {
  EXPECT_EQ(read("7 007\n7 18446744073709551623\n"),
            "7 007 18446744073709551623 | 7-007 7-18446744073709551623");
  EXPECT_EQ(read("Z\xFC,Z\xC3\xBC\nZ\xFC,z\xFC\n"), "Z\xFC Z\xC3\xBC z\xFC | Z\xFC-Z\xC3\xBC Z\xFC-z\xFC");
  EXPECT_EQ(read("New York,\"Paris, TX\"\n"), "New York Paris, TX | New York-Paris, TX");
}

TEST(EdgeList, ALargeNumberIsOneNodeBeforeAndAfterTheGraphGrowsToIt) {
  std::string text = "100000 0\n";
  for (int node = 1; node < 5000; ++node) text += std::to_string(node) + " 100000\n";
  EXPECT_EQ(parse(text, "in").graph.degree(0), 5000U);
}

TEST(EdgeList, RefusesWhatIsAmbiguous) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"hero,villain\nann,bob\nbob,cy\n", "in:1: 'hero, villain' could be a header or an edge"},
      {"source,target\nann,bob\n#tag,bob\n", "in:3: '#tag,bob' could be a comment or an edge"},
      {"1,2.0\n2,3.0\n", "the ids '2.0' and '2' could be one node or two"},
      {"100000 1\n2 1e+05\n", "the ids '1e+05' and '100000'"},
      {"source,target\n(id),(id)\n1,2\n", "in:2: words between the header and the numbers"},
      {"target,weight\nann,2\nbob,3\n", "in:1: the header does not say which two columns"},
      {"1,2,n/a\n2,3,4\n", "in:1: the edge from '1' to '2' has the weight 'n/a'"},
      {"1,2,0,5\n2,3,1,5\n", "decimal comma"},
      {"ann bob 0,5\nbob cy 1,5\n", "decimal comma"},
      {"1 2\n2 3 4\n", "in:2: expected 2 fields, found 3"},
      {"1 2 5\n2 3\n", "in:2: expected 3 fields, found 2: is the line truncated?"},
      {"source,target,type\nann,bob,x\nbob,c", "in:3: expected 3 fields, found 2"},
      {"source,target,weight\nann,bob,\n", "in:2: the edge from 'ann' to 'bob' has no 'weight'"},
      {"source,target\n,bob\n", "in:2: a node's id is missing"},
      {"source,target\nann,\"bob\n", "in:2: a quote is never closed"},
      {",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "adjacency matrix"},
      {"0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 0\n", "adjacency matrix"},
      {"6 5\n0 1\n1 2\n2 3\n3 4\n4 5\n", "in:1: '6, 5' could be the numbers of nodes and edges"},
      {"6 5 0\n0 1 2\n1 2 2\n2 3 2\n3 4 2\n4 5 2\n", "in:1: '6, 5' could be the numbers of nodes and edges"},
      {"6 6 5\n2 1 2\n3 2 2\n4 3 2\n5 4 2\n6 5 2\n", "in:1: '6, 6' could be the numbers of nodes and edges"},
      {"1 2\n2 3 4\n3 4 5\n", "in:1: the row is narrower than the edges below"},
      {"4\n3\n0 1\n1 2\n", "in:4: the header promises 3 edges but the file has 2"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(read(text), HasSubstr(message));
}

TEST(EdgeList, SaysWhenACountOfNodesIsNotMet) {
  EXPECT_THAT(parse("3 2\n0 1 5\n1 2 5\n", "in").notes, ::testing::IsEmpty());
  EXPECT_THAT(parse("2\n0 1\n1 2\n", "in").notes, ::testing::IsEmpty());
  EXPECT_THAT(parse("9 2\n0 1 5\n1 2 5\n", "in").notes,
              ::testing::ElementsAre(HasSubstr("is 9, but the graph has the 3 nodes")));
}

TEST(EdgeList, AColumnWithoutAHeaderIsChosenByNumber) {
  EXPECT_EQ(read("1 2 1999 5\n", {.weight = "4"}), "1 2 | 1-2:5");
}

}  // namespace
}  // namespace tacet::graph
