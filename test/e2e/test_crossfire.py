"""What a graphical client is sent, packet by packet."""

import struct

from support.case import Case
from support.graphical import CREATURE, FLOOR, OPEN, GraphicalClient, packet
from support.world import field, thing, way

LISTEN = "listen.crossfire=127.0.0.1:0"
UNDERFOOT = 0


class Graphical(Case):
    def connect(self, **options):
        server = self.servers[0] if self.servers else self.serve(LISTEN)
        client = GraphicalClient(server, **options)
        self.addCleanup(client.close)
        return client

    def player(self, **options):
        client = self.connect(**options)
        client.log_in()
        client.command("look")  # It waits for all that is in view to load.
        return client

    def add_archetypes(self, text):
        self.world.write("/archetypes", self.world.file("/archetypes").read_text() + text)


class LoggingIn(Graphical):
    def test_the_setup_is_answered_option_by_option(self):
        client = self.connect()
        client.tell("setup map2cmd 1 sound2 3 loginmethod 2 mapsize 99x9", "requestinfo image_info")
        self.assertEqual(client.await_packet("setup"),
                         b"map2cmd 1 sound2 FALSE loginmethod 0 mapsize 25x9")
        self.assertTrue(client.await_packet("replyinfo").startswith(b"image_info\n"))

    def test_what_the_java_client_insists_on_is_granted(self):
        needs = b"newmapcmd 1 facecache 1 extendedTextInfos 1 itemcmd 2 spellmon 1 tick 1"
        client = self.connect()
        client.tell(b"setup " + needs)
        self.assertEqual(client.await_packet("setup"), needs)

    def test_every_request_for_information_is_answered(self):
        client = self.connect()
        for topic, answer in (("motd", b"motd"), ("skill_info 1", b"skill_info 1"),
                              ("exp_table", b"exp_table\n\0\1")):
            client.tell(f"requestinfo {topic}")
            self.assertEqual(client.await_packet("replyinfo"), answer)

    def test_the_map_has_the_size_that_was_answered(self):
        self.world.map("/town", field(31, 31), enter_x=15, enter_y=15)
        client = self.player(size=(9, 9))
        for asked, size in (("31x19", (25, 19)), ("3x11", (9, 11)), ("0x0", (25, 25)),
                            ("10X12", (10, 12)), ("big", (25, 25))):
            with self.subTest(asked):
                client.tell(f"setup mapsize {asked}")
                self.assertEqual(client.await_packet("setup"), b"mapsize %dx%d" % size)
                client.size = size
                client.command("")
                self.assertEqual(tuple(len(set(side)) for side in zip(*client.squares)), size)

    def test_a_client_with_a_cache_is_sent_names_and_asks_for_pictures(self):
        self.world.map("/town", ["@"], thing("apple", face="../odd one"))
        self.world.write("/crossfire.0", "IMAGE 2 ./a/floor\nab")
        client = self.connect()
        client.tell("setup facecache 1")
        client.log_in()
        client.command("look")
        floor, apple, _ = client.faces(0, 0)
        self.assertEqual(client.face_names[floor], ("floor", 0x80000030 + ord("b")))
        self.assertEqual(client.face_names[apple][0], "_._odd_one")
        for face in (0, 9000, 70000, floor):
            client.click(f"askface {face}")
        self.assertEqual(client.pictures, {floor: b"ab"})

    def test_a_character_made_on_telnet_logs_in_with_its_password_hidden(self):
        self.world.map("/town", ["@"], thing("apple"))
        self.serve(LISTEN).player("Ada").ask("get apple")
        client = self.connect()
        self.assertEqual(client.log_in("Ada", "open sesame"), ["0 Name: ", "4 Password: "])
        self.assertEqual((client.name, client.names(client.tag)), ("Ada", [("apple", 1)]))
        self.assertTrue(0 < client.stats[1] == client.stats[2])

    def test_commands_may_be_sent_ahead_and_each_is_acknowledged_in_order(self):
        client = self.connect()
        client.tell("addme", "reply guest",
                    *(b"ncom " + struct.pack(">Hi", n, 0) + b"where" for n in range(40)))
        self.assertEqual([client.await_packet("comc")[1] for _ in range(40)], list(range(40)))
        client.until(lambda: client.messages.count("You are at /town 0,0.") == 40)


class TheMap(Graphical):
    def test_things_lie_in_layers_and_a_wall_hides_what_is_behind_it(self):
        self.world.map("/town", ["@%#."])
        client = self.player()
        floor = client.squares[0, 0][FLOOR]
        self.assertEqual(sorted(client.squares), [(0, 0), (1, 0), (2, 0)])
        self.assertEqual([client.faces(dx, 0)[0] for dx in range(3)], [floor] * 3)
        self.assertEqual(len({client.faces(dx, 0)[1] for dx in range(3)} - {floor}), 3)
        self.assertTrue(client.pictures[floor].startswith(b"\x89PNG"))
        self.assertEqual(client.click("lookat 1 0"), ["You see:\n  apple\n  floor"])
        self.assertEqual(client.click("lookat 3 0"), ["You cannot see that square from here."])

    def test_the_worlds_own_pictures_are_sent_as_they_are(self):
        self.world.write("/crossfire.0", "IMAGE 3 ./a/other\n123IMAGE 4 ./a/floor\nx\nyz")
        client = self.player()
        self.assertEqual(client.pictures[client.squares[0, 0][FLOOR]], b"x\nyz")

    def test_a_damaged_file_of_pictures_is_named(self):
        self.world.write("/crossfire.0", "IMAGE 30 ./a/floor\nshort")
        result = self.firebreak("serve", "--set", "listen={telnet: off, http: off}",
                                "--set", LISTEN, status=1)
        self.assertIn("crossfire.0: picture 1 is damaged", result.stderr)

    def test_a_big_picture_is_sent_once_on_its_south_east_square(self):
        self.add_archetypes("Object barn\nface barn.x11\nend\n"
                            "More\nObject barn_2\nface barn.x11\nx 1\nend\n")
        self.world.map("/town", ["@.."], thing("barn", 1))
        client = self.player()
        self.assertEqual([len(client.faces(dx, 0)) for dx in (1, 2)], [1, 2])
        self.assertEqual(struct.unpack(">II", client.pictures[client.faces(2, 0)[1]][16:24]),
                         (64, 32))

    def test_darkness_gives_way_only_around_the_player_and_lamps(self):
        self.world.map("/town", ["@" + "." * 12], thing("pebble", 11, glow_radius=1), darkness=5)
        light = {dx: square["light"] for (dx, _), square in self.player().squares.items()}
        self.assertEqual(sorted(light), [0, 1, 2, 3, 9, 10, 11, 12])
        self.assertTrue(light[0] == 255 > light[3] and light[11] > light[9])

    def test_scrolling_across_a_tile_edge_leaves_what_a_fresh_view_would_show(self):
        self.world.map("/town", [".%..#.", "..@...", "~..#.k"] * 4, tile_path_2="/east")
        self.world.map("/east", ["k.#.%.", "......", ".~..#."] * 4, tile_path_4="/town")
        client = self.player(size=(10, 9))
        before = client.new_maps
        for line in ["east 5", "northwest", "north 2", "west 3", "southeast"]:
            client.command(line)
        self.assertEqual(client.new_maps, before)
        self.assertEqual([sum(axis) for axis in zip(*client.scrolls)], [2, -2])

        scrolled = client.squares
        client.click("setup mapsize 10x9")
        self.assertGreater(client.new_maps, before)
        self.assertEqual(client.squares, scrolled)

    def test_an_exit_starts_a_new_map(self):
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/hall"))
        self.world.map("/hall", [".@"])
        client = self.player()
        before = client.new_maps
        client.click(f"apply {client.item(UNDERFOOT, 'stairs').tag}")
        self.assertEqual((client.new_maps, sorted(client.squares)), (before + 1, [(-1, 0), (0, 0)]))

    def test_a_run_goes_on_until_it_is_stopped_and_complains_of_a_wall_once(self):
        self.world.map("/town", ["@....#"])
        client = self.player()
        client.command("run 3")
        client.until(lambda: (-4, 0) in client.squares)
        for _ in range(5):
            client.await_packet("tick")
        self.assertEqual(client.command("run_stop"), ["Your way is blocked: wall."])
        client.command("west")
        self.assertEqual(client.command("where"), ["You are at /town 3,0."])


class Items(Graphical):
    def test_they_are_examined_taken_and_dropped_by_tag_and_by_count(self):
        self.world.map("/town", ["@"], thing("coin", nrof=5))
        client = self.player()
        coins = client.item(UNDERFOOT, "coins")
        self.assertEqual((coins.count, coins.grams), (5, 10))
        self.assertEqual(client.click(f"examine {coins.tag}"), ["You see: 5 coins, 0.05 kg."])
        client.click(f"move {client.tag} {coins.tag} 2")
        client.command("take", count=1)
        self.assertEqual(client.names(client.tag), [("coins", 3)])
        self.assertEqual(client.names(UNDERFOOT), [("coins", 2), ("floor", 1)])
        client.click(f"move 0 {client.item(client.tag, 'coins').tag} 0")
        self.assertEqual(client.names(client.tag), [])
        self.assertEqual(client.names(UNDERFOOT), [("coins", 5), ("floor", 1)])

    def test_an_open_container_has_a_list_of_its_own(self):
        self.world.map("/town", ["@"], thing("sack", holding=[thing("pebble")]), thing("apple"))
        client = self.player()
        client.command("get apple")
        sack = client.item(UNDERFOOT, "sack").tag
        client.click(f"apply {sack}")
        self.assertTrue(client.item(UNDERFOOT, "sack").flags & OPEN)
        client.click(f"move {sack} {client.item(client.tag, 'apple').tag} 0")
        self.assertEqual(client.names(sack), [("apple", 1), ("pebble", 1)])
        client.click(f"apply {sack}")
        self.assertFalse(client.item(UNDERFOOT, "sack").flags & OPEN)


class Company(Graphical):
    def test_a_telnet_player_is_seen_and_heard_and_hears(self):
        client = self.player()
        ada = self.servers[0].player("Ada")
        ada.ask("say [b]bold\x1b")
        self.assertIn("Ada says: (b)bold?", client.command(b"chat caf\xe9"))
        self.assertEqual(ada.ask(), ["guest 1 says: café"])
        client.until(lambda: sum(CREATURE in square for square in client.squares.values()) == 2)
        ada.quit()
        client.until(lambda: sum(CREATURE in square for square in client.squares.values()) == 1)

    def test_an_operator_needs_the_token_here_too(self):
        self.world.map("/hall", field(2, 1))
        client = self.player()
        self.assertEqual(client.command("goto /hall"),
                         ["Only an operator may do that; see `help dm`."])
        client.command(f"dm {self.servers[0].token()}")
        client.command("goto /hall 1 0")
        self.assertEqual(client.command("where"), ["You are at /hall 1,0."])

    def test_a_malformed_packet_closes_that_connection_alone(self):
        bystander = self.player()
        for bad in (b"\xff\xff", packet(""), packet(b"\x01\x02"), packet("ncom 12"),
                    packet("move 1 2"), packet("apply -1"), packet("lookat 1 99999999999")):
            with self.subTest(bad):
                client = self.player()
                client.send(bad)
                client.await_packet("goodbye")
                self.assertEqual(client.messages, ["Your client sent a malformed packet."])
                self.assertEqual(client.read_to_end(), b"")
        self.assertEqual(bystander.command("where")[-1], "You are at /town 0,0.")

    def test_a_flood_is_spread_over_ticks_and_loses_nothing(self):
        client = self.player()
        first, = struct.unpack(">I", client.await_packet("tick"))
        client.tell(*["unheard_of"] * 5000)
        self.assertEqual(client.command("where"), ["You are at /town 0,0."])
        self.assertGreater(struct.unpack(">I", client.await_packet("tick"))[0], first + 10)
