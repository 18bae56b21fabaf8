<!-- The rules of Mono's linter that look for faults. -->
<gendarme>
  <ruleset name="default">
    <rules include="*" from="Gendarme.Rules.BadPractice.dll" />
    <rules include="*" from="Gendarme.Rules.Concurrency.dll" />
    <!-- It does not know that an HttpClient disposes of its handler. -->
    <rules include="*" exclude="EnsureLocalDisposalRule" from="Gendarme.Rules.Correctness.dll" />
    <rules include="*" from="Gendarme.Rules.Globalization.dll" />
    <rules include="*" from="Gendarme.Rules.Portability.dll" />
    <rules include="*" from="Gendarme.Rules.Security.dll" />
  </ruleset>
</gendarme>
