<action>
	<icon>@ICON@</icon>
	<name>@LABEL@</name>
	<unique-id>pakfs-@ID@@VARIANT@</unique-id>
	<command>@PROGRAM@ @COMMAND@ @PATHS@</command>
	<description>@DESCRIPTION@</description>
	<patterns>@PATTERNS@</patterns>
	@KINDS@
</action>
