<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0"
     xmlns:content="http://purl.org/rss/1.0/modules/content/"
     xmlns:dc="http://purl.org/dc/elements/1.1/">
  <channel>
    <title>Example Engineering</title>
    <link>https://example.com/engineering/</link>
    <description>An imaginary engineering blog, for trying Kochab without a network.</description>
    <item>
      <title>Moving our event tables to Apache Iceberg</title>
      <link>https://example.com/engineering/event-tables-on-iceberg</link>
      <guid isPermaLink="false">example-engineering-6</guid>
      <pubDate>Tue, 10 Jun 2025 09:00:00 +0000</pubDate>
      <dc:creator>Data Platform team</dc:creator>
      <description>Atomic commits ended our half-written partitions.</description>
      <content:encoded><![CDATA[<p>A failed job used to leave half a day of events in view. Now a
reader sees all of a load or none of it, and a bad load is one rollback away.</p>]]></content:encoded>
    </item>
    <item>
      <title>Retries, deadlines &amp; the outage they caused</title>
      <link>https://example.com/engineering/retries-and-deadlines</link>
      <guid isPermaLink="false">example-engineering-5</guid>
      <pubDate>Thu, 22 May 2025 14:30:00 -0700</pubDate>
      <dc:creator>Reliability team</dc:creator>
      <description>Three layers with three tries each made 27 requests out of one.</description>
      <content:encoded><![CDATA[<p>Only the outermost caller retries now, and every request
carries the time that it has left.</p>]]></content:encoded>
    </item>
    <item>
      <title>Search that finds “café” when you type “cafe”</title>
      <link>https://example.com/engineering/accent-folding</link>
      <guid isPermaLink="false">example-engineering-4</guid>
      <pubDate>Mon, 05 May 2025 08:15:00 +0200</pubDate>
      <dc:creator>Search team</dc:creator>
      <description>Folding accents helps in French and changes the word in Swedish.</description>
      <content:encoded><![CDATA[<p>We index each word twice, as written and folded, and rank the
exact spelling first.</p>]]></content:encoded>
    </item>
    <item>
      <title>Adding a column to a busy PostgreSQL table</title>
      <link>https://example.com/engineering/adding-a-column</link>
      <guid isPermaLink="false">example-engineering-3</guid>
      <pubDate>Wed, 16 Apr 2025 11:00:00 +0000</pubDate>
      <dc:creator>Data Platform team</dc:creator>
      <description>The change is instant. The wait for its lock is not.</description>
      <content:encoded><![CDATA[<p>Every migration sets <code>lock_timeout</code> and tries again,
so that queries never queue behind it for long.</p>]]></content:encoded>
    </item>
    <item>
      <title>What we learned from a year of flaky tests</title>
      <link>https://example.com/engineering/flaky-tests</link>
      <guid isPermaLink="false">example-engineering-2</guid>
      <pubDate>Fri, 21 Mar 2025 16:45:00 +0000</pubDate>
      <dc:creator>Developer Tools team</dc:creator>
      <description>Most of them slept where they should have waited.</description>
      <content:encoded><![CDATA[<p>Tests now wait for a condition, pick free ports and print
their random seed.</p>]]></content:encoded>
    </item>
    <item>
      <title>Rotating signing keys without signing anyone out</title>
      <link>https://example.com/engineering/rotating-keys</link>
      <guid isPermaLink="false">example-engineering-1</guid>
      <pubDate>Tue, 25 Feb 2025 10:00:00 +0000</pubDate>
      <dc:creator>Security team</dc:creator>
      <description>Publish the new key first, and retire the old one last.</description>
      <content:encoded><![CDATA[<p>A key is trusted for a day before it signs anything, and until
the last token that it signed has expired.</p>]]></content:encoded>
    </item>
  </channel>
</rss>
