<?xml version="1.0" encoding="UTF-8"?>
<!-- The site's contents. Each page keeps Doxygen's own layout. -->
<doxygenlayout version="2.0">
  <navindex>
    <tab type="mainpage" visible="yes" title="Overview"/>
    <tab type="pages" visible="yes" title="Manual" intro="These pages explain the library by topic."/>
    <tab type="filelist" visible="yes" title="Headers" intro="Each header's page lists what it declares."/>
    <tab type="classlist" visible="yes" title="Types" intro="These are the public structs and classes."/>
    <tab type="namespacelist" visible="yes" title="Namespaces" intro="These hold every function and constant."/>
  </navindex>
</doxygenlayout>
