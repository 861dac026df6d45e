#include <gmock/gmock.h>

#include "graph/support.hpp"

namespace tacet::graph {
namespace {

using ::testing::HasSubstr;

std::string replaced(const std::string& text, char old, const std::string& with) {
  std::string result;
  for (const char c : text) result += c == old ? with : std::string(1, c);
  return result;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(c));
  return text;
}

// One graph in every format.
const std::string triangle = "1 2 3 | 1-2:2.5 1-3:4 2-3:1";
const std::string dimacs = "c roads\np edge 3 3\ne 1 2 2.5\ne 1 3 4\ne 2 3 1\n";
const std::string metis = "% mesh\n3 3 1\n2 2.5 3 4\n1 2.5 3 1\n1 4 2 1\n";
const std::string matrix = "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n2 1 2.5\n3 1 4\n3 2 1\n";
const std::string pajek = "*Vertices 3\n1 \"Z\xFCrich\"\n2 \"b\"\n*Edges\n1 2 2.5\n1 3 4\n2 3\n";
const std::string snap = "# Undirected graph\n1 2 2.5\n1 3 4\n2 3 1\n";
const std::string table = "source target weight\n1 2 2.5\n1 3 4\n2 3 1\n";
const std::string gml = R"(Creator "x [y]"
graph [
  edge [ source 1 target 2 weight 2.5 graphics [ weight 9 ] ]
  node [ id 1 label "same" ] node [ id 2 label "same" ] # a comment ]
  node [ id 3 ]
  edge [ target 3 source 1 weight 4 ] edge [ source 2 target 3 ]
]
)";
const std::string graphml = R"(<?xml version="1.0"?>
<graphml><key id="w" for="edge" attr.name="weight"><default>4</default></key>
<graph edgedefault="undirected">
<node id="1"/><node id="2"><graph><node id="3"/></graph></node>
<edge source="1" target="2"><data key="w"> 2.5 </data></edge>
<edge source="1" target="3"/>
<edge source="2" target="3"><data key="w">1</data></edge>
</graph></graphml>
)";
const std::string dot = "/* map */\ngraph {\n1 -- 2 [weight=2.5]\n1 -- {3} [weight=4]\n2 -- 3\n}\n";

TEST(Formats, ReadTheSameHoweverTheTextIsSaved) {
  for (const std::string& text : {dimacs, metis, matrix, pajek, snap, table, gml, graphml, dot}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), triangle);
    EXPECT_EQ(read("\xEF\xBB\xBF" + text), triangle);
    EXPECT_EQ(read(replaced(text, '\n', "\r\n")), triangle);
    EXPECT_EQ(read(replaced(text, '\n', "\r")), triangle);
    EXPECT_EQ(read(replaced(text, ' ', "\t")), triangle);
    EXPECT_EQ(read(text.substr(0, text.size() - 1)), triangle);
    EXPECT_EQ(read("\n" + text + "\n\n"), triangle);
    EXPECT_EQ(read(upper_case(text)), triangle);
    if (text != metis) {
      EXPECT_EQ(read(replaced(text, '\n', "\n\n")), triangle);
    }
    if (text != dot) {
      EXPECT_EQ(read("Roads of the north\n\n" + text), triangle);
    }
  }
}

TEST(Formats, TakeCommasAndSemicolonsBetweenFields) {
  for (const std::string& text : {dimacs, metis, matrix, pajek, snap, table}) {
    for (const char* separator : {",", ";", ", ", "  "}) {
      EXPECT_EQ(read(replaced(text, ' ', separator)), triangle) << separator << text;
    }
  }
}

TEST(Formats, NeverMisreadADecimalComma) {
  for (const std::string& text : {dimacs, metis, matrix, pajek, snap, table, gml}) {
    EXPECT_THAT(read(replaced(text, '.', ","), for_paths, text == metis ? "in.graph" : "in"),
                HasSubstr("decimal comma"))
        << text;
  }
  for (const std::string& text : {dimacs, matrix, pajek, snap, table}) {
    EXPECT_THAT(read(replaced(replaced(text, ' ', ";"), '.', ",")), HasSubstr("decimal comma")) << text;
    EXPECT_THAT(read(replaced(replaced(text, ' ', ","), '.', ",")), HasSubstr("decimal comma")) << text;
  }
}

TEST(Formats, ThatCanTellRefuseEveryTruncation) {
  for (const auto& [text, name] : {std::pair{dimacs, "in.gr"},
                                   {metis, "in.graph"},
                                   {matrix, "in.mtx"},
                                   {gml, "in.gml"},
                                   {graphml, "in.graphml"},
                                   {dot, "in.gv"}}) {
    // The last weight of the METIS file only repeats an earlier one.
    for (std::size_t size = 0; size + (text == metis ? 3 : 1) < text.size(); ++size) {
      EXPECT_THAT(read(text.substr(0, size), for_paths, name), ::testing::StartsWith(name))
          << text.substr(0, size);
    }
    EXPECT_EQ(read(text, for_paths, name), triangle);
  }
}

TEST(Formats, FollowTheDirectionThatTheFileDeclares) {
  for (const char* text :
       {"p sp 2 1\na 1 2 1\n", "*Vertices 2\n*Arcs\n1 2\n", "*Vertices 2\n*Arcslist\n1 2\n",
        "*Vertices 2\n*Matrix\n0 1\n0 0\n", "digraph { 1 -> 2 }", "# Directed graph\n1 2\n",
        "% asym unweighted\n1 2\n", "Source,Target,Type\n1,2,Directed\n",
        "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
        "%%MatrixMarket matrix array real general\n2 2\n0\n0\n1\n0\n",
        "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] directed 1 ]",
        R"(<graphml><graph edgedefault="undirected"><node id="1"/><node id="2"/>
                              <edge source="1" target="2" directed="true"/></graph></graphml>)"}) {
    EXPECT_EQ(read(text), "1 2 | 1>2") << text;
    EXPECT_EQ(read(text, {.direction = Direction::undirected}), "1 2 | 1-2") << text;
  }
  EXPECT_EQ(read("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n"), "1 2 3 | 1>2 2>3 3>2");
  EXPECT_EQ(read(snap, {.direction = Direction::directed}), "1 2 3 | 1>2:2.5 1>3:4 2>3:1");
  EXPECT_EQ(read(matrix, {.direction = Direction::directed}), triangle);
}

TEST(Formats, ReadTheirRarerForms) {
  EXPECT_EQ(read("4 1 10 2\n5 5 3\n5 5\n5 5 1\n5 5\n", for_paths, "in.graph"), "1 2 3 4 | 1-3");
  EXPECT_EQ(read("4 1\n3\n\n1\n"), "1 2 3 4 | 1-3");
  EXPECT_EQ(read("p tw 3 2\n1 2\n2 3\n"), "1 2 3 | 1-2 2-3");
  EXPECT_EQ(read("*Vertices 3 1\n*Matrix\n2 0\n"), "1 2 3 | 1-2:2");
  EXPECT_EQ(read("*Network n\n*Vertices 2\n*Edges\n1 2 c Red\n*Partition p\n*Vertices 2\n7\n7\n"),
            "1 2 | 1-2");
  EXPECT_EQ(read("graph [ node [ id 7 ] ]"), "7 |");
  EXPECT_EQ(read("*Vertices 3\n*Edges\n1 2 h1 4\n2 3 [5-9]\n"), "1 2 3 | 1-2 2-3");
  EXPECT_EQ(read("p min 3 2\nn 1 6\nn 3 -6\na 1 2 0 9 4\na 2 3 1 8 5\n"), "1 2 3 | 1>2:4 2>3:5");
  EXPECT_EQ(read("p sp 2 1\na 1 2 7\na 2 1 7\n"), "1 2 | 1>2:7 2>1:7");
  EXPECT_EQ(read("3 3 2\n2 1\n3 2\n", for_paths, "in.mtx"), "1 2 3 | 1-2 2-3");
  EXPECT_EQ(read(R"(<graphml><graph><key id="k" for="edge" attr.name="weight"/><node id="1"/><node id="2"/>
                    <edge source="1" target="2"><data key="k">6</data></edge></graph></graphml>)"),
            "1 2 | 1-2:6");
}

TEST(Weights, ThatAreNotObviousMustBeNamed) {
  const std::string text = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 dist 5 ] ]";
  EXPECT_EQ(read(text), "1 2 | 1-2");
  EXPECT_THAT(parse(text, "in", for_paths).notes, ::testing::ElementsAre(HasSubstr("'dist'")));
  EXPECT_EQ(read(text, {.weight = "DIST"}), "1 2 | 1-2:5");
  EXPECT_THAT(read(text, {.weight = "km"}), HasSubstr("choose from 'dist'"));
  EXPECT_THAT(read(gml, {.weight = "weight"}), HasSubstr("in:6: the edge from '2' to '3' has no 'weight'"));
  EXPECT_EQ(read(gml, {.weights = Weights::ignored}), "1 2 3 | 1-2 1-3 2-3");
}

TEST(Weights, ThatAreNegativeSpoilPathsButNotTheNetwork) {
  EXPECT_THAT(read("1 2 3\n2 3 -1\n"),
              HasSubstr("in:2: the edge from '2' to '3' has the weight '-1', which is negative"));
  const Loaded network = parse("1 2 3\n2 3 -1\n3 4 5\n", "in");
  EXPECT_EQ(picture(network.graph), "1 2 3 4 | 1-2 2-3 3-4");
  EXPECT_THAT(network.notes, ::testing::ElementsAre(HasSubstr("negative")));
}

TEST(BadFiles, GetTheirNameLineAndCause) {
  std::string deep = "graph [\n";
  for (int i = 0; i < 100'000; ++i) deep += "a [ ";
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"", "in: the file is empty"},
      {"# nothing\n", "in: the graph is empty"},
      {"graph [ ]", "in: the graph is empty"},
      {std::string("\xFF\xFE"
                   "1\0",
                   4),
       "in:1: a zero byte"},
      {"{\"nodes\": []}", "in:1: this is JSON"},
      {"p sp 1000000000000 1\n", "in:1: the header claims '1000000000000' nodes"},
      {"*Vertices 1000000000000\n", "in:1: the header claims"},
      {"p sp 2 1000000000000\n", "in:1: the header claims '1000000000000' edges"},
      {"p sp 2 1\na 1 3 1\n", "in:2: expected a node from 1 to 2, found '3'"},
      {"p sp 2 1\na 0 1 1\n", "in:2: expected a node from 1 to 2, found '0'"},
      {"p sp 2 2\na 1 2 1\n", "in:2: the header promises 2 edges but the file has 1: is it truncated?"},
      {"# Nodes: 3 Edges: 2\n1 2\n", "in:2: the header promises 2 edges"},
      {"% sym unweighted\n% 2 3 3\n1 2\n", "in:3: the header promises 2 edges"},
      {"p sp 2 2\na 1 2 1\na 2 1 1\na 1 2 3\n", "in:4: the header promises 2 edges but the file has 3"},
      {"digraph { a -> b; b -> c [weight=far] }", "in: the edge from 'b' to 'c' has the weight 'far'"},
      {"1 2 1\n2 3 nan\n", "in:2: the edge from '2' to '3' has the weight 'nan', which is not a number"},
      {"1 2 inf\n", "which is too large"},
      {"%%MatrixMarket matrix coordinate real general\n2 3 0\n", "in:2: the matrix has '2' rows"},
      {"*Vertices 3\n1 \"a\"\n", "in:2: no *Edges or *Arcs section"},
      {deep, "in:2: lists are nested past the limit"},
      {"graph [\nnode [ id 1 ]\nnode [ id 1 ] ]", "in:3: a second node has the id '1'"},
      {"graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]", "in:2: no node has the id '2'"},
      {"graph [ node [ id 1 ] edge\xC2\xA0[ ] ]", "no-break space"},
      {"%%MatrixMarket\xC2\xA0matrix coordinate real symmetric\n1 1 0\n", "in:1: expected a banner"},
      {"`%%MatrixMarket matrix coordinate real general`\n1 1 0\n", "in:1: expected a banner"},
      {gml + gml, "a second graph"},
      {dot + dot, "a second graph"},
      {"graph {\na -- b\nc -> d\n}", "in:3: Graphviz says"},
      {"<graphml>\n<graph>\n</graf></graphml>", "in:3: bad XML"},
      {"<graphml><graph>\n<hyperedge/></graph></graphml>", "in:2: a hyperedge"},
      {"<?xml version=\"1.0\"?>\n<gexf/>", "in:2: expected <graphml>, found 'gexf'"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(read(text), HasSubstr(message));
}

TEST(BadFiles, DotLeftOpenAfterItsGraphDoesNotSpoilTheNextFile) {
  for (const char* rest : {"\"text", "/* text", "<<text"}) {
    EXPECT_THAT(read(dot + rest), HasSubstr("truncated")) << rest;
    EXPECT_EQ(read(dot), triangle) << rest;
  }
  EXPECT_THAT(read("graph { ] \"text"), HasSubstr("Graphviz says"));
  EXPECT_EQ(read(dot), triangle);
}

TEST(BadFiles, InMetisAStrayEmptyLineShows) {
  EXPECT_THAT(read("3 2\n2\n\n1 3\n2\n", for_paths, "in.graph"), HasSubstr("an empty line is a node"));
  EXPECT_THAT(read("4 1\n\n3\n\n1\n", for_paths, "in.graph"), HasSubstr("only one of its ends"));
}

}  // namespace
}  // namespace tacet::graph
