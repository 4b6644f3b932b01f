<?xml version="1.0" encoding="UTF-8"?>
<!-- The site's contents, and the order of a page's parts. What is not named here keeps Doxygen's default. -->
<doxygenlayout version="2.0">
  <navindex>
    <tab type="mainpage" visible="yes" title="Overview"/>
    <tab type="pages" visible="yes" title="Manual" intro="These pages explain the library by topic."/>
    <tab type="filelist" visible="yes" title="Headers" intro="Each header's page describes what it declares."/>
    <tab type="classlist" visible="yes" title="Types" intro="These are the public structs and classes."/>
  </navindex>

  <!-- A type has no summary, since that would list members which share a comment out of their order. -->
  <class>
    <briefdescription visible="no"/>
    <includes visible="yes"/>
    <detaileddescription visible="yes" title="Description"/>
    <memberdecl>
      <nestedclasses visible="yes" title="Nested types"/>
      <publictypes visible="no"/>
      <publicmethods visible="no"/>
      <publicstaticmethods visible="no"/>
      <publicattributes visible="no"/>
      <publicstaticattributes visible="no"/>
      <friends visible="no"/>
      <related visible="no"/>
      <membergroups visible="no"/>
    </memberdecl>
    <memberdef>
      <variables visible="yes" title="Members"/>
      <typedefs visible="yes" title="Types"/>
      <enums visible="yes" title="Enumerations"/>
      <constructors visible="yes" title="Constructors"/>
      <functions visible="yes" title="Functions"/>
      <related visible="yes" title="Friends"/>
    </memberdef>
    <allmemberslink visible="no"/>
  </class>

  <!-- Every kind of name is here, since Doxygen would put a missing one in the wrong place. -->
  <file>
    <briefdescription visible="no"/>
    <detaileddescription visible="yes" title="Description"/>
    <memberdecl>
      <classes visible="yes" title="Types"/>
      <namespaces visible="no"/>
      <defines visible="yes" title="Macros"/>
      <typedefs visible="yes" title="Aliases"/>
      <enums visible="yes" title="Enumerations"/>
      <functions visible="yes" title="Functions"/>
      <variables visible="yes" title="Constants"/>
      <membergroups visible="yes"/>
    </memberdecl>
    <memberdef>
      <defines visible="yes" title="Each macro"/>
      <typedefs visible="yes" title="Each alias"/>
      <enums visible="yes" title="Each enumeration"/>
      <functions visible="yes" title="Each function"/>
      <variables visible="yes" title="Each constant"/>
    </memberdef>
  </file>
</doxygenlayout>
